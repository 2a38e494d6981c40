# Workflows name actions by their major version, as users write ours.
rules:
  unpinned-uses:
    config:
      policies:
        "*": ref-pin
