"""Tables on disk. A file (`text`, `workbook`, `parquet`) becomes a `sheet`; `roles` and `layout` find its series."""
