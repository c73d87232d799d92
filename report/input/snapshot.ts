import { sha256 } from '../../core/hash.ts';
import type { Json } from '../../core/json/json.ts';
import { fields, optional, text } from '../../core/json/view.ts';
import { once } from '../../core/memoized.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { isKind, isKubeObject, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { bytesOf, INDEX_FILE, openPayload, parseIndex, parseObject, type Payload } from '../../core/payload/payload.ts';
import { InputError, type Place, type Problem } from '../../core/problems.ts';
import type { IndexedObject, PayloadIndex } from '../../core/generated/index.ts';
import { itemsOf, parseDocuments } from '../../io/documents.ts';
import { placeOf, type Files } from './files.ts';
import { measure, measureIndexed, type Measure } from './measure.ts';

/** One object. In a payload it is parsed only when asked for, since parsing is most of a report's time. */
export type Entry = ObjectRef & {
  readonly operator?: string;
  readonly hook?: object;
  readonly file: string;
  /** Equal hashes mean equal objects. Equal objects may still be written differently. */
  readonly hash: string;
  readonly fileHash: string;
  readonly measure: () => Measure;
  readonly object: () => KubeObject;
};

/** One side of the comparison: a payload, or the objects in any files. */
export type Snapshot = {
  /** Absent outside a payload. */
  readonly index?: PayloadIndex;
  readonly entries: readonly Entry[];
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly notes: readonly string[];
};

/** A snapshot, and the path or ref that the user called it by. */
export type Named = Snapshot & { readonly name: string };

export const isCrd = (entry: Entry): boolean => isKind(entry, CRD);

export function isPayload({ isFolder, contents }: Files): boolean {
  const index = isFolder ? contents.get(INDEX_FILE) : undefined;
  return index !== undefined && Buffer.from(index).includes('"formatVersion"');
}

/** Reads both sides of a comparison, and parses a file that they share only once. */
export class SnapshotReader {
  readonly #parsed = new Map<string, readonly KubeObject[]>();

  head(files: Files): Snapshot {
    if (isPayload(files)) return this.#payload(openPayload(files.place, (file) => files.contents.get(file)));
    const { problems, ...snapshot } = this.#manifests(files);
    if (problems.length > 0) throw new InputError(problems);
    return snapshot;
  }

  /** Takes a damaged base as it is: refusing it would block the change that repairs it. */
  base(files: Files): Snapshot {
    const indexBytes = files.contents.get(INDEX_FILE);
    if (!indexBytes || !isPayload(files)) {
      const { problems, ...snapshot } = this.#manifests(files);
      return { ...snapshot, notes: problems.map(leftOut) };
    }
    const index = parseIndex(indexBytes, placeOf(files, INDEX_FILE));
    const payload = { index, files: files.contents };
    const notes: string[] = [];
    const objects = index.objects.flatMap((entry) => {
      const bytes = files.contents.get(entry.file);
      const hash = bytes && sha256(bytes);
      if (hash === entry.hash) return [entry];
      if (hash !== undefined && isReadable(payload, entry)) return [{ ...entry, hash, size: undefined }];
      notes.push(`The base's ${entry.file} is missing or damaged, so its object counts as new.`);
      return [];
    });
    return { ...this.#payload({ ...payload, index: { ...index, objects } }), notes };
  }

  #payload(payload: Payload): Snapshot {
    const entries = payload.index.objects.map((entry): Entry => {
      const object = (): KubeObject => {
        const found = this.#parsed.get(entry.hash)?.[0] ?? parseObject(payload, entry);
        this.#parsed.set(entry.hash, [found]);
        return found;
      };
      const indexed = (): Measure | undefined =>
        entry.size === undefined ? undefined : measureIndexed(entry.size, bytesOf(payload, entry));
      return { ...entry, fileHash: entry.hash, object, measure: once(() => indexed() ?? measure(object())) };
    });
    return { index: payload.index, entries, files: payload.files, notes: [] };
  }

  /** Folders hold templates and other YAML too. A file that cannot be read is a problem only if it may hold a CRD. */
  #manifests(files: Files): Snapshot & { readonly problems: readonly Problem[] } {
    const entries: Entry[] = [];
    const problems: Problem[] = [];
    const notes: string[] = [];
    for (const [file, bytes] of files.contents) {
      // Without its zero bytes, UTF-16 can be searched like UTF-8.
      const content = Buffer.from(bytes).toString('latin1').replaceAll('\0', '');
      const mayHoldCrd = !files.isFolder || MAY_HOLD_CRD.test(content);
      if (!mayHoldCrd && !content.includes('apiVersion')) continue;
      try {
        entries.push(...this.#entriesIn(file, bytes, placeOf(files, file), notes));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        if (mayHoldCrd) problems.push(...error.problems);
        else notes.push(...error.problems.slice(0, 1).map(leftOut));
      }
    }
    return { entries, files: files.contents, notes, problems };
  }

  #entriesIn(file: string, bytes: Uint8Array, place: string, notes: string[]): Entry[] {
    const warn = ({ line, message }: Problem): void =>
      void notes.push(`Read ${place} as kubectl does (line ${line}: ${message}).`);
    const hash = sha256(bytes);
    const objects =
      this.#parsed.get(hash) ??
      parseDocuments({ file: place, bytes }, warn).flatMap(({ value, line }) =>
        objectsIn(value, { file: place, line }),
      );
    this.#parsed.set(hash, objects);
    return objects.map((object, position) => ({
      ...refOf(object),
      file,
      hash: `${hash}#${position}`,
      fileHash: hash,
      object: () => object,
      measure: once(() => measure(object)),
    }));
  }
}

function isReadable(payload: Payload, entry: IndexedObject): boolean {
  try {
    parseObject(payload, entry);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

const MAY_HOLD_CRD = /openAPIV3Schema|kind"?:\s*["']?CustomResourceDefinition/;

const leftOut = ({ file, line, message }: Problem): string => `Left out ${file} (line ${line ?? 1}: ${message}).`;

const crdView = fields({ kind: text, spec: fields({ group: text, names: optional(fields({ kind: text })) }) });

function objectsIn(value: Json, place: Place): KubeObject[] {
  const items = itemsOf(value);
  if (items) return items.flatMap((item) => objectsIn(item, place));
  const { kind, spec } = crdView(value);
  if (kind !== CRD.kind) return isKubeObject(value) ? [value] : [];
  const isKustomizePatch = !spec.names || !(spec.group ?? spec.names.kind);
  if (isKustomizePatch) return [];
  if (isKubeObject(value) && isKind(value, CRD)) return [value];
  const remedy = `Give it a metadata.name, and "apiVersion: ${CRD.apiVersion}".`;
  throw new InputError({ ...place, message: 'this CRD is incomplete', remedy });
}
