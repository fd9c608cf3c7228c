"""Widgets and drawings: the only package that imports streamlit."""
