# graphedit {"graphedit": 1, "directed": true, "id": {"dtype": "int64", "kind": "int64"}, "nodes": {"rank": {"dtype": "str", "kind": "text", "categories": ["low", "high"], "ordered": true, "name": "rank"}, "joined": {"dtype": "datetime64[us]", "kind": "time", "name": "joined"}, "visit_count": {"dtype": "Int64", "kind": "int64", "name": "visit count"}, "tags": {"dtype": "object", "missing": null, "kind": "json", "escaped": true, "name": "tags"}, "note": {"dtype": "str", "kind": "text", "escaped": true, "name": "note"}}, "edges": {"weight": {"dtype": "float64", "kind": "double", "name": "weight"}, "confirmed": {"dtype": "bool", "kind": "bool", "name": "confirmed"}}, "attributes": {"years": [2019, 2021]}}
graph [
  directed 1
  multigraph 1
  title "Typed"
  node [ id 0 label "10" rank "low" joined "2020-01-31 00:00:00" visit_count 1152921504606846977 tags "[&#34;a&#34;, &#34;b&#34;]" note "007" ]
  node [ id 1 label "20" rank "high" joined "2021-06-01 00:00:00" tags "&#92;u{5b}]" note "" ]
  node [ id 2 label "30" visit_count 0 tags "[&#34;c&#34;]" note "Zo&#235;&#92;u{1b}" ]
  node [ id 3 label "40" rank "low" joined "2019-12-24 00:00:00" visit_count 7 tags "[&#34;d&#34;]" ]
  edge [ source 0 target 1 weight 0.5 confirmed 1 ]
  edge [ source 0 target 1 weight 1.5 confirmed 0 ]
  edge [ source 1 target 0 confirmed 1 ]
  edge [ source 2 target 2 weight 4.0 confirmed 0 ]
]
