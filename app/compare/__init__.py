"""Reading what a comparison or the gate needs from the database. The rules that judge it are in app.rules."""
