import type { StoredRevision } from '../../core/generated/inventory.ts';
import { parseJson } from '../../core/json/json.ts';
import { fields, listOf, number, text, withDefault } from '../../core/json/view.ts';
import { describeRef, type ObjectRef } from '../../core/kube/object.ts';
import { secretValue } from '../../core/kube/secrets.ts';
import { memoized } from '../../core/memoized.ts';
import { REVISION_PART_BYTES } from '../../core/names.ts';
import { refuseNewerFormat } from '../../core/payload/formats.ts';
import { openPayload, type Payload } from '../../core/payload/payload.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { revisionRefs, type Home } from '../model/records.ts';
import { compress, decompress } from './compression.ts';
import { recordSecret } from './inventory.ts';

export const REVISION_FORMAT = 1;

const KEY = 'payload.br';
const headerView = fields({ files: listOf(fields({ path: text, size: withDefault(number, 0) })) });

/** A line of JSON that lists the files and their sizes, and then their bytes. */
function pack({ files }: Payload): Buffer {
  const listed = [...files].map(([path, bytes]) => ({ path, size: bytes.length }));
  const header = JSON.stringify({ formatVersion: REVISION_FORMAT, files: listed });
  return Buffer.concat([Buffer.from(`${header}\n`), ...files.values()]);
}

function unpack(bytes: Buffer, place: string): Payload {
  let offset = bytes.indexOf('\n') + 1;
  const header = parseJson(bytes.toString('utf8', 0, offset));
  refuseNewerFormat(header, REVISION_FORMAT, place);
  const files = new Map<string | undefined, Uint8Array>();
  for (const { path, size } of headerView(header).files) files.set(path, bytes.subarray(offset, (offset += size)));
  return openPayload(place, (file) => files.get(file));
}

/** Compression runs on another thread, so a caller with time to spare may start it early. */
export const packed = memoized((payload: Payload): Promise<Buffer> => compress(pack(payload)));

/** How many Secrets a payload takes. */
export async function countParts(payload: Payload): Promise<number> {
  return Math.ceil((await packed(payload)).length / REVISION_PART_BYTES);
}

export async function storePart(client: Client, ref: ObjectRef, payload: Payload, part: number): Promise<void> {
  const bytes = (await packed(payload)).subarray(part * REVISION_PART_BYTES, (part + 1) * REVISION_PART_BYTES);
  await client.apply(ref, recordSecret(payload.index, ref.name, KEY, bytes), { metadataOnly: true });
}

/** Gives undefined if a part is missing, damaged or not yet ours to read. */
export async function loadRevision(client: Client, home: Home, revision: StoredRevision): Promise<Payload | undefined> {
  const refs = revisionRefs(home, revision);
  const parts = await Promise.all(refs.map((ref) => unless([403], client.get(ref))));
  const bytes = await decompress(Buffer.concat(parts.map((part) => secretValue(part, KEY))));
  const payload = bytes && unpack(bytes, refs.map(describeRef).join(', '));
  return payload?.index.digest === revision.digest ? payload : undefined;
}

export async function isPresent(client: Client, home: Home, revision: StoredRevision): Promise<boolean> {
  const parts = await Promise.all(revisionRefs(home, revision).map((ref) => client.get(ref, { metadataOnly: true })));
  return parts.every((part) => part !== undefined);
}
