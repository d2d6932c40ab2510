# Traefik asks oauth2-proxy about every request, as Kubeflow's ingress does.
http:
  middlewares:
    login:
      forwardAuth: {address: "http://127.0.0.1:4180/", preserveLocationHeader: true}
