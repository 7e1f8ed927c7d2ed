"""Changes, a policy and acceptances in; one verdict out."""
