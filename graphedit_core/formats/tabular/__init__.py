"""Formats that store a network as tables: delimited text, workbooks, Parquet and adjacency matrices."""
