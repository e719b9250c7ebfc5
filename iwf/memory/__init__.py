"""The teams' history: in SQLite, and copied to Qdrant and Neo4j for those who have them."""
