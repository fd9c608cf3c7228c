"""Formats that store a whole network in one document: GraphML, GEXF, GML, JSON, Pajek and line-based lists."""
