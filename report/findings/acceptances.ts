/** The file in which `--accept` records the breaks of one bump. */
import type { Cause } from '../../core/generated/report.ts';
import { sha256 } from '../../core/hash.ts';
import { canonicalJson, type JsonObject } from '../../core/json/json.ts';
import {
  anything,
  fields,
  listOf,
  number,
  text,
  texts,
  withDefault,
  withJson,
  type Viewed,
} from '../../core/json/view.ts';
import { refuseNewerFormat } from '../../core/payload/formats.ts';
import { InputError } from '../../core/problems.ts';
import { decodeText } from '../../core/yaml/text.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import type { Snapshot } from '../input/snapshot.ts';

/** It is YAML. Without that extension, nothing that reads a folder of manifests takes it for one. */
export const ACCEPTANCES_FILE = 'bindata.accepted';

const FORMAT = 1;
const NOTICE =
  '# The schema breaks that "bindata report --accept" recorded. Each entry holds only between the two digests that it\n' +
  '# names, so it accepts nothing in a later bump. Delete the line of a break to have it count again.\n';

const sideView = fields({ digest: text });
const acceptanceView = withJson({
  path: text,
  serial: withDefault(number, 0),
  base: sideView,
  head: sideView,
  schemaChanges: listOf(fields({ where: texts })),
});
const fileView = fields({ formatVersion: anything, bumps: anything });

/** What was accepted for one path. Several reports may share a file. */
export type Acceptance = Viewed<typeof acceptanceView>;

type Side = { readonly version?: string; readonly digest: string };

export type Bump = { readonly path: string; readonly base: Side; readonly head: Side };

/** Outside a payload the digest is of the objects, so it does not depend on line ends or on the names of files. */
export function sideOf({ index, entries }: Snapshot): Side {
  if (index) return { version: index.version, digest: `sha256:${index.digest}` };
  const hashes = entries.map(({ object }) => sha256(canonicalJson(object())));
  return { digest: `sha256:${sha256(hashes.toSorted().join())}` };
}

export function parseAcceptances(bytes: Uint8Array, file: string): readonly Acceptance[] {
  const remedy = 'Restore the file, or delete it and run "bindata report --accept" again.';
  const documents = parseYaml(decodeText(bytes, file), file);
  const stored = documents[0]?.value ?? null;
  if (stored === null) return [];
  refuseNewerFormat(stored, FORMAT, file);
  const { formatVersion, bumps } = fileView(stored);
  if (documents.length > 1 || formatVersion !== FORMAT || !Array.isArray(bumps)) {
    throw new InputError({ file, message: `not a record of accepted breaks in format ${FORMAT}`, remedy });
  }
  const acceptances = bumps.map((bump) => acceptanceView(bump));
  const damaged = acceptances.findIndex(({ path, base, head }) => !(path && base.digest && head.digest));
  if (damaged < 0) return acceptances;
  const line = documents[0]?.lineOf(['bumps', damaged]);
  throw new InputError({ file, line, message: 'this entry lacks its path, or the digest of its base or head', remedy });
}

/**
 * The ids that hold for a bump, or undefined if it has no entry. A change that is undone and made again has the same
 * digests, so an entry that the base already had (`merged`) is spent.
 */
export function acceptedIn(
  bump: Bump,
  own: readonly Acceptance[],
  merged: readonly Acceptance[],
): Set<string> | undefined {
  const isOfBump = ({ path, base, head }: Acceptance): boolean =>
    path === bump.path && base.digest === bump.base.digest && head.digest === bump.head.digest;
  const entry = own.find((one) => isOfBump(one) && !merged.some((old) => isOfBump(old) && old.serial >= one.serial));
  return entry && new Set(entry.schemaChanges.flatMap(({ where }) => where));
}

/** The file's text with this bump in place of its path's earlier one, or undefined if nothing is left to record. */
export function withAccepted(
  bump: Bump,
  causes: readonly Cause[],
  own: readonly Acceptance[],
  merged: readonly Acceptance[],
): string | undefined {
  const { path, base, head } = bump;
  const serial = 1 + (merged.find((one) => one.path === path)?.serial ?? 0);
  const schemaChanges = causes.map(({ severity, reason, breaks }) => ({ severity, reason, where: breaks }));
  const bumps: JsonObject[] = [
    ...own.filter((one) => one.path !== path).map(({ json }) => json),
    ...(causes.length > 0 ? [{ path, serial, base, head, schemaChanges }] : []),
  ];
  return bumps.length > 0 ? `${NOTICE}formatVersion: ${FORMAT}\n${stringifyYaml({ bumps })}` : undefined;
}
