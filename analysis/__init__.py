"""Tables, figures, claims and reports, all made from a result store."""
