"""Feature selection: MODE's bits as a CRF's features, from scoring them to the report."""
