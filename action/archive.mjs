// Reads the two kinds of release archive in memory. No name from an archive is ever used as a path.

import { gunzipSync, inflateRawSync } from "node:zlib";

const MAX_UNPACKED_BYTES = 128 << 20;
const DOCUMENTS = ["LICENSE", "README.md", "THIRD-PARTY-NOTICES.txt"];
const TAR_BLOCK = 512;
const ZIP_END = Buffer.from("PK\x05\x06", "latin1");

/**
 * @typedef {object} Member
 * @property {string} name
 * @property {"file" | "directory" | "other"} kind
 * @property {() => Buffer} read
 */

/**
 * @param {Buffer} archive
 * @returns {Generator<Member>}
 */
function* tarMembers(archive) {
  const tar = gunzipSync(archive, { maxOutputLength: MAX_UNPACKED_BYTES });
  for (let at = 0; tar.readUInt8(at) !== 0; ) {
    /** @type {(offset: number, length: number) => string} */
    const field = (offset, length) => tar.toString("utf8", at + offset, at + offset + length).split("\0")[0] ?? "";
    const [start, size] = [at + TAR_BLOCK, parseInt(field(124, 12), 8)];
    if (!(size >= 0 && start + size <= tar.length)) throw new Error("a member is cut short");
    const type = field(156, 1);
    yield {
      name: [field(345, 155), field(0, 100)].filter(Boolean).join("/"),
      kind: type === "0" || type === "" ? "file" : type === "5" ? "directory" : "other",
      read: () => tar.subarray(start, start + size),
    };
    at = start + Math.ceil(size / TAR_BLOCK) * TAR_BLOCK;
  }
}

/**
 * @param {Buffer} zip
 * @returns {Generator<Member>}
 */
function* zipMembers(zip) {
  const end = zip.lastIndexOf(ZIP_END);
  if (end < 0) throw new Error("it has no central directory");
  let at = zip.readUInt32LE(end + 16);
  for (let left = zip.readUInt16LE(end + 10); left > 0; left--) {
    const nameLength = zip.readUInt16LE(at + 28);
    const name = zip.toString("utf8", at + 46, at + 46 + nameLength);
    const isPlain = [0, 0o100000].includes(zip.readUInt16LE(at + 40) & 0o170000);
    const isStored = zip.readUInt16LE(at + 10) === 0;
    const header = zip.readUInt32LE(at + 42);
    const start = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28);
    const packed = zip.subarray(start, start + zip.readUInt32LE(at + 20));
    yield {
      name,
      kind: name.endsWith("/") ? "directory" : isPlain ? "file" : "other",
      read: () => (isStored ? packed : inflateRawSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES })),
    };
    at += 46 + nameLength + zip.readUInt16LE(at + 30) + zip.readUInt16LE(at + 32);
  }
}

/**
 * Refuses an archive that holds anything but the release's own files, once each, in `folder`.
 * @param {Buffer} archive
 * @param {string} folder
 * @param {string} binaryName
 * @returns {Map<string, Buffer>} Contents by plain file name.
 */
export function unpack(archive, folder, binaryName) {
  const files = new Map();
  for (const member of binaryName.endsWith(".exe") ? zipMembers(archive) : tarMembers(archive)) {
    if (member.kind === "directory" && member.name === `${folder}/`) continue;
    const name = [binaryName, ...DOCUMENTS].find((name) => member.name === `${folder}/${name}`);
    if (!name || member.kind !== "file" || files.has(name)) {
      throw new Error(`unexpected member ${JSON.stringify(member.name)}`);
    }
    files.set(name, member.read());
  }
  if (!files.has(binaryName)) throw new Error(`it holds no ${binaryName}`);
  return files;
}
