"""Rules as JSON, SQL, PMML and spreadsheets."""
