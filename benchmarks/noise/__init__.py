"""How often the default gate blocks an unchanged system, and how often it catches a break."""
