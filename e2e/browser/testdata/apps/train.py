from tensorboard.summary import Writer

writer = Writer("logs/first-run")
writer.add_scalar("loss", 1, step=0)
writer.close()
