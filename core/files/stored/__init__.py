"""The stored formats: documents, saved models, and all that only older files need."""
