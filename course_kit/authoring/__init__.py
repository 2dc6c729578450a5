"""`course build`: read each lesson's source, run it, and write its two editions and the generated docs."""
