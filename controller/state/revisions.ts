import { refuseNewerFormat } from '../../core/payload/formats.ts';
import { numberAt, objectsAt, parseJson, stringAt } from '../../core/json/json.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { REVISION_PART_BYTES, REVISION_SLOTS, revisionName } from '../../core/names.ts';
import { describeRef, type ObjectRef } from '../../core/kube/object.ts';
import { memoized } from '../../core/memoized.ts';
import { openPayload, type Payload } from '../../core/payload/payload.ts';
import type { Inventory, StoredRevision } from '../../core/generated/inventory.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { compress, decompress } from './compression.ts';
import { recordSecret, type Home, type InventoryStore } from './inventory.ts';

export const REVISION_FORMAT = 1;

const KEY = 'payload.br';
const HISTORY = 5;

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
  for (const file of objectsAt(header, 'files')) {
    files.set(stringAt(file, 'path'), bytes.subarray(offset, (offset += numberAt(file, 'size') ?? 0)));
  }
  return openPayload(place, (file) => files.get(file));
}

/** Compression runs on another thread, so a caller with time to spare may start it early. */
export const packed = memoized((payload: Payload): Promise<Buffer> => compress(pack(payload)));

export function partsOf(home: Home, { slot, parts }: StoredRevision): ObjectRef[] {
  const part = (n: number): ObjectRef => ({
    ...SECRET,
    namespace: home.namespace,
    name: revisionName(home.name, slot, n),
  });
  return Array.from({ length: parts }, (_item, n) => part(n));
}

/** The payloads that objects are still kept at. */
export function revisionsInUse({ target, objects }: Inventory): Set<string> {
  const held = objects.filter((record) => !record.released).map((record) => record.revision);
  return new Set(target === undefined ? held : [target, ...held]);
}

/** What has to go to make room for one more: the oldest that nothing depends on, while there are such. */
export function revisionsToDrop(inventory: Inventory): StoredRevision[] {
  const inUse = revisionsInUse(inventory);
  const complete = inventory.revisions.filter((revision) => revision.complete);
  const candidates = complete.filter(({ digest }) => digest !== inventory.deployed && digest !== inventory.target);
  const unused = candidates.filter(({ digest }) => !inUse.has(digest));
  const surplus = unused.slice(0, Math.max(0, complete.length + 1 - HISTORY));
  const isFull = complete.length - surplus.length >= REVISION_SLOTS;
  return [
    ...inventory.revisions.filter((revision) => !revision.complete),
    ...(isFull ? candidates.slice(0, 1) : surplus),
  ];
}

/** Gives undefined if a part is missing, damaged or not yet ours to read. */
export async function loadRevision(client: Client, home: Home, revision: StoredRevision): Promise<Payload | undefined> {
  const refs = partsOf(home, revision);
  const parts = await Promise.all(refs.map((ref) => unless([403], client.get(ref))));
  const bytes = await decompress(
    Buffer.concat(parts.map((part) => Buffer.from(stringAt(part, 'data', KEY) ?? '', 'base64'))),
  );
  const payload = bytes && unpack(bytes, refs.map(describeRef).join(', '));
  return payload?.index.digest === revision.digest ? payload : undefined;
}

/** The inventory lists each Secret before it is written and until it is deleted, so a crash leaves none behind. */
export async function storeRevision(
  client: Client,
  store: InventoryStore,
  inventory: Inventory,
  payload: Payload,
): Promise<Inventory> {
  const { version, digest } = payload.index;
  const existing = inventory.revisions.find((revision) => revision.digest === digest && revision.complete);
  if (existing && (await isPresent(client, payload.index, existing))) return inventory;

  const dropped = existing ? [] : revisionsToDrop(inventory);
  const kept = inventory.revisions.filter((revision) => !dropped.includes(revision));
  for (const ref of dropped.flatMap((revision) => partsOf(payload.index, revision))) await client.delete(ref);

  const bytes = await packed(payload);
  let slot = 0;
  while (kept.some((revision) => revision.slot === slot)) slot++;
  const parts = Math.ceil(bytes.length / REVISION_PART_BYTES);
  const revision = { version, digest, slot: existing?.slot ?? slot, parts, complete: true };
  if (!existing) await store.save({ ...inventory, revisions: [...kept, { ...revision, complete: false }] });
  for (const [n, ref] of partsOf(payload.index, revision).entries()) {
    const part = bytes.subarray(n * REVISION_PART_BYTES, (n + 1) * REVISION_PART_BYTES);
    await client.apply(ref, recordSecret(payload.index, ref.name, KEY, part), { metadataOnly: true });
  }
  return { ...inventory, revisions: existing ? kept.with(kept.indexOf(existing), revision) : [...kept, revision] };
}

async function isPresent(client: Client, home: Home, revision: StoredRevision): Promise<boolean> {
  const parts = await Promise.all(partsOf(home, revision).map((ref) => client.get(ref, { metadataOnly: true })));
  return parts.every((part) => part !== undefined);
}
