import { dirname } from "node:path";

const { ARTIFACT_CLIENT, INPUT_ARCHIVE, INPUT_PATH } = process.env;
const library = `${ARTIFACT_CLIENT}/node_modules/@actions/artifact/lib/artifact.js`;
const { default: client } = await import(library);

const skipArchive = INPUT_ARCHIVE === "false";
await client.uploadArtifact("artifact", [INPUT_PATH], dirname(INPUT_PATH), { skipArchive });
