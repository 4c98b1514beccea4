"""Tables as people save them: delimited text, Excel workbooks and Parquet."""
