import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { summarize } from '../../core/lists.ts';
import { InputError, type Place, type Problem } from '../../core/problems.ts';
import type { LoadedConfig, Operator } from '../../config/config.ts';
import { mapEvery } from '../../core/every.ts';
import type { Format } from '../model/manifest.ts';
import type { FetchedSource } from '../fetch/source.ts';
import { findManifests, inside, readAll, statOf, type InputFile, type Location } from '../../io/files.ts';
import { buildKustomization } from './kustomize.ts';
import { KUSTOMIZATIONS } from './remote-bases.ts';

/** Where a kustomization is looked for: the folder itself, then the places that kubebuilder uses. */
const KUSTOMIZE_ROOTS = ['', 'default', 'config/default'];

/** Every byte that an operator's objects are made from. */
export type OperatorInput = {
  /** Absent for plain files, which are a bundle if they turn out to hold a ClusterServiceVersion. */
  readonly format?: Format;
  readonly manifests: readonly InputFile[];
  /** A bundle's metadata/ folder. */
  readonly metadata: readonly InputFile[];
  readonly resources: readonly InputFile[];
  /** The hooks that a chart would run first and that are left out, each as `Kind name`. */
  readonly skippedPreHooks?: readonly string[];
};

/** A source's files, and what reading it brought to light. */
export type Reading = Pick<OperatorInput, 'manifests' | 'metadata' | 'skippedPreHooks'> & {
  /** A chart's. */
  readonly version?: string;
  readonly warnings?: Problem[];
};

/** Checks that a fetched source is there, and tells its format. */
export function locate(
  fetched: FetchedSource,
  { settings, placeOf }: Operator,
  loaded: LoadedConfig,
): { source: FetchedSource; format?: Format } {
  const local = localPath(loaded, fetched.label);
  const source = local.path === fetched.path ? { ...fetched, ...local } : fetched;
  requirePath(source, placeOf('source'));
  return { source, format: settings.source.chart === undefined ? (settings.format ?? detectFormat(source)) : 'helm' };
}

export async function readManifests(
  source: Location,
  format: Format | undefined,
  { placeOf }: Operator,
  { skipped, offline }: { readonly skipped: readonly string[]; readonly offline: boolean },
): Promise<Reading> {
  if (format === 'kustomize') {
    const { file, warnings } = await buildKustomization(kustomizeRoot(source) ?? source, offline);
    return { manifests: [file], metadata: [], warnings };
  }
  if (format === 'bundle' && has(source, 'manifests')) {
    const read = (name: string): InputFile[] =>
      has(source, name) ? readAll(findManifests(inside(source, name), skipped)) : [];
    return { manifests: read('manifests'), metadata: read('metadata') };
  }
  const files = findManifests(source, skipped);
  if (format === undefined) refuseNestedProjects(files, placeOf('source'));
  return { manifests: readAll(files.filter((file) => !isKustomization(file))), metadata: [] };
}

export function readResources(
  { settings, placeOf }: Operator,
  loaded: LoadedConfig,
  skipped: readonly string[],
): InputFile[] {
  return mapEvery(settings.resources ?? [], (entry, index) => {
    const location = localPath(loaded, entry);
    const place = placeOf('resources', index);
    requirePath(location, place);
    const files = findManifests(location, skipped).filter((file) => !isKustomization(file));
    if (files.length > 0) return readAll(files);
    const remedy = 'Name a file or folder with .yaml, .yml or .json files.';
    throw new InputError({ ...place, message: `there are no manifests in "${location.label}"`, remedy });
  }).flat();
}

/** Labelled from the current folder, so that a terminal or editor can open the file that a message names. */
function localPath({ root, file }: LoadedConfig, path: string): Location {
  return { path: resolve(root, path), label: isAbsolute(path) ? path : join(dirname(file), path) };
}

function requirePath({ path, label }: Location, place: Place): void {
  if (statOf(path)) return;
  const remedy = 'Correct the path. It is relative to the config file.';
  throw new InputError({ ...place, message: `there is no file or folder "${label}"`, remedy });
}

const has = (folder: Location, name: string): boolean => statOf(join(folder.path, name)) !== undefined;
const isKustomization = ({ path }: Location): boolean => KUSTOMIZATIONS.includes(basename(path));

function kustomizeRoot(source: Location): Location | undefined {
  if (isKustomization(source)) return { path: dirname(source.path), label: dirname(source.label) };
  return KUSTOMIZE_ROOTS.map((name) => (name === '' ? source : inside(source, name))).find((folder) =>
    KUSTOMIZATIONS.some((name) => has(folder, name)),
  );
}

export function detectFormat(source: Location): Format | undefined {
  if (has(source, 'manifests') && has(source, 'metadata')) return 'bundle';
  if (has(source, 'Chart.yaml')) return 'helm';
  return kustomizeRoot(source) ? 'kustomize' : undefined;
}

/** Read as plain files, a kustomize tree or a chart would give its patches and templates in place of its objects. */
function refuseNestedProjects(files: readonly Location[], place: Place): void {
  const roots = files.filter((file) => isKustomization(file) || basename(file.path) === 'Chart.yaml');
  if (roots.length === 0) return;
  const otherwise = roots.every(isKustomization) ? ', or set "format: manifests" to read every file as it is' : '';
  throw new InputError({
    ...place,
    message: `the source has kustomize trees or charts inside it: ${summarize(roots.map(({ label }) => dirname(label)))}`,
    remedy: `Name the folder that you mean${otherwise}.`,
  });
}
