"""Reading a roster: a platform's export or a list of the class, as text or as a workbook."""
