"""The contract between the workflow and a domain: `Domain`, `Method` and `Context`."""
