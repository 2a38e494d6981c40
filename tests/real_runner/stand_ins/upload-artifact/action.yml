name: Stand-in for actions/upload-artifact
description: Uploads one file with GitHub's own artifact client.
inputs:
  path:
    description: The file.
  archive:
    description: Whether to zip it.
    default: "true"
runs:
  using: node20
  main: upload.mjs
