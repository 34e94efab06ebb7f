"""The dashboard's server when Streamlit imports this file, and the Explore page when it runs it."""

import streamlit as st

from mol_core.dashboard.shell.launch import guards

if __name__ != "__main__":
    app = st.App(__file__, middleware=guards())
else:
    from mol_core.dashboard.explore.explorer import explorer, prepare
    from mol_core.dashboard.shell.frame import frame

    page = frame("Explore")
    prepare(page)
    explorer(page)
