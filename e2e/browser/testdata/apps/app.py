import streamlit as st

if st.button("Multiply"):
    st.write(f"The product is {6 * 7}")
