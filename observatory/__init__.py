"""The program: settings, server, commands, gateway and Ask."""
