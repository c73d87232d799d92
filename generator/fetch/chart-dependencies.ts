/** What `helm dependency build` would put into a chart's charts/ folder, pinned and cached like any other source. */
import { readdirSync, realpathSync } from 'node:fs';
import { basename, join, relative, resolve, sep } from 'node:path';
import minVersion from 'semver/ranges/min-version.js';
import validRange from 'semver/ranges/valid.js';
import { awaitEvery } from '../../core/every.ts';
import type { Source } from '../../core/generated/config.ts';
import type { LockedDependency } from '../../core/generated/index.ts';
import { at, entriesOf, isObject, stringifyJson, type Json, type JsonObject } from '../../core/json/json.ts';
import {
  anything,
  fields,
  flag,
  listOf,
  mapping,
  text,
  texts,
  withDefault,
  type Viewed,
} from '../../core/json/view.ts';
import { groupBy } from '../../core/lists.ts';
import { InputError } from '../../core/problems.ts';
import type { FetchContext } from '../../io/context.ts';
import { parseDocuments } from '../../io/documents.ts';
import { ignoringErrors, inside, readAll, statOf, type Location } from '../../io/files.ts';
import { chooseVersion } from './chart.ts';
import { fetchSource } from './fetch.ts';
import { helmRepositoryUrl } from './helm-repositories.ts';
import type { Addition, SourceRequest } from './source.ts';
import { isSameSpec } from './spec.ts';

export type Dependencies = { readonly additions: Addition[]; readonly locks: LockedDependency[] };

export type DependencyJob = {
  readonly request: SourceRequest;
  readonly context: FetchContext;
  /** The top of a fetched repository or archive, which a `file://` dependency must not lead out of. */
  readonly boundary?: string;
};

/** `tags` are those of the outermost chart, and `above` the charts that have led to this one. */
type Scope = { readonly values: JsonObject; readonly tags?: JsonObject; readonly above: readonly string[] };

const word = withDefault(text, '');
const dependencyView = fields({
  name: word,
  alias: text,
  version: anything,
  repository: word,
  condition: word,
  tags: texts,
});
const chartView = fields({ name: text, dependencies: listOf(dependencyView) });
type Dependency = Viewed<typeof dependencyView>;

export function readMapping(file: Location): JsonObject {
  const [document] = statOf(file.path) ? readAll([file]).flatMap((input) => parseDocuments(input, () => {})) : [];
  return mapping(document?.value) ?? {};
}

const listedIn = (chart: Location, ...files: readonly string[]): Dependency[] =>
  files.flatMap((file) => chartView(readMapping(inside(chart, file))).dependencies);

function merged(below: JsonObject, above: JsonObject): JsonObject {
  const pairs = entriesOf(above).map(([key, value]): [string, Json] => {
    const lower = at(below, key);
    return [key, isObject(lower) && isObject(value) ? merged(lower, value) : value];
  });
  return { ...below, ...Object.fromEntries(pairs) };
}

/** A condition that these values leave open may be settled by the dependency's own, so it has to be fetched. */
function isDisabled({ condition, tags }: Dependency, scope: Scope): boolean {
  const paths = condition.split(',').filter((path) => path.trim() !== '');
  if (paths.length > 0) {
    return (
      paths.map((path) => flag(at(scope.values, ...path.trim().split('.')))).find((it) => it !== undefined) === false
    );
  }
  const switches = tags.map((tag) => flag(at(scope.tags, tag)));
  return switches.includes(false) && !switches.includes(true);
}

function heldBy(chart: Location): string[] {
  const folder = inside(chart, 'charts');
  return (statOf(folder.path)?.isDirectory() ? readdirSync(folder.path) : []).map((entry) =>
    entry.endsWith('.tgz')
      ? entry.replace(/(-v?\d+\.\d+(\.\d+)?([-+].*)?)?\.tgz$/, '')
      : (chartView(readMapping(inside(inside(folder, entry), 'Chart.yaml'))).name ?? ''),
  );
}

const rangeOf = ({ version = null }: Dependency): string =>
  text(version) ?? (version === null ? '*' : stringifyJson(version));

/** Helm wants every dependency to be there, and drops a disabled one unread. */
function standInFor(dependency: Dependency, folder: string): Addition {
  const range = validRange(rangeOf(dependency).replaceAll(',', ' '), { loose: true });
  const version = minVersion(range ?? '*')?.version ?? '0.0.0';
  return { file: `${folder}/Chart.yaml`, text: stringifyJson({ apiVersion: 'v2', name: dependency.name, version }) };
}

function failure(chart: Location, { request }: DependencyJob, message: string, remedy: string): InputError {
  return new InputError({
    file: inside(chart, 'Chart.yaml').label,
    message: `${request.operator}: ${message}`,
    remedy,
  });
}

function localChart({ name, repository }: Dependency, chart: Location, job: DependencyJob, scope: Scope): Location {
  const written = repository.slice('file://'.length);
  const path = resolve(chart.path, written);
  const refusal = (fault: string): InputError =>
    failure(
      chart,
      job,
      `the dependency ${name} is at ${repository}, which ${fault}`,
      'Correct the path, or disable it in the values.',
    );
  if (!statOf(join(path, 'Chart.yaml'))) throw refusal('holds no chart');
  const real = realpathSync(path);
  if (job.boundary && relative(realpathSync(job.boundary), real).split(sep)[0] === '..')
    throw refusal('is outside the source');
  if (scope.above.includes(real)) throw refusal('depends on this chart in turn');
  return { path: real, label: `${chart.label}/${written}` };
}

/** The version in Chart.lock counts for as long as it is in the range that Chart.yaml asks for. */
function sourceOf(dependency: Dependency, chart: Location, job: DependencyJob): Source {
  const { name, repository: written } = dependency;
  const alias = /^(?:@|alias:)(.+)/.exec(written)?.[1];
  const repository = alias === undefined ? written : helmRepositoryUrl(alias);
  if (!repository) {
    const remedy = alias
      ? `Run "helm repo add ${alias} URL", or write the URL there.`
      : 'Put it into charts/, or give it a repository.';
    throw failure(chart, job, `the dependency ${name} is not in charts/, and its repository is not known`, remedy);
  }
  const range = rangeOf(dependency);
  const locked = listedIn(chart, 'Chart.lock', 'requirements.lock')
    .filter((it) => it.name === name)
    .map(rangeOf);
  const version = ignoringErrors(() => chooseVersion(range, locked)) ?? range;
  return { chart: name, repository, version };
}

async function fetchOne(
  same: readonly Dependency[],
  chart: Location,
  job: DependencyJob,
  scope: Scope,
  folder: string,
): Promise<Dependencies> {
  const { request, context } = job;
  const enabled = same.filter((it) => !isDisabled(it, scope));
  const [dependency] = enabled;
  if (!dependency) return { additions: same.slice(0, 1).map((it) => standInFor(it, folder)), locks: [] };
  if (dependency.repository.startsWith('file://')) {
    const local = localChart(dependency, chart, job, scope);
    // Under several aliases it has several sets of values, and any of them may need what it depends on.
    const given = enabled.length === 1 ? mapping(at(scope.values, dependency.alias ?? dependency.name)) : undefined;
    const defaults = enabled.length === 1 ? readMapping(inside(local, 'values.yaml')) : {};
    const values = merged(defaults, { ...given, global: scope.values['global'] });
    const { additions, locks } = await missingFrom(local, job, { ...scope, values }, `${folder}/`);
    return { additions: [{ file: folder, from: local.path }, ...additions], locks };
  }
  const source = sourceOf(dependency, chart, job);
  const pin = request.locked?.source.dependencies?.find(({ spec }) => isSameSpec(source, spec));
  const locked = request.locked && pin && { ...request.locked, source: pin };
  const origin = { file: inside(chart, 'Chart.yaml').label };
  const { path, lock } = await fetchSource({ operator: request.operator, source, origin, locked }, context);
  return { additions: [{ file: folder, from: path }], locks: [lock] };
}

async function missingFrom(chart: Location, job: DependencyJob, outer: Scope, prefix: string): Promise<Dependencies> {
  const listed = listedIn(chart, 'Chart.yaml', 'requirements.yaml');
  const held = listed.length > 0 ? heldBy(chart) : [];
  const missing = groupBy(
    listed.filter(({ name }) => !held.includes(name)),
    (it) => `${it.name} ${rangeOf(it)}`,
  );
  const scope = { ...outer, above: [...outer.above, realpathSync(chart.path)] };
  const folderFor = (same: readonly Dependency[], n: number): string =>
    `${prefix}charts/dependency-${n}-${basename(same[0]?.name ?? '')}`;
  const all = await awaitEvery(
    [...missing.values()].map((same, n) => fetchOne(same, chart, job, scope, folderFor(same, n))),
  );
  return { additions: all.flatMap(({ additions }) => additions), locks: all.flatMap(({ locks }) => locks) };
}

/** `values` are those of the config, of which later ones win. */
export function fetchDependencies(
  chart: Location,
  values: () => JsonObject[],
  job: DependencyJob,
): Promise<Dependencies> {
  const held = heldBy(chart);
  const isWhole = listedIn(chart, 'Chart.yaml', 'requirements.yaml').every(({ name }) => held.includes(name));
  if (isWhole) return Promise.resolve({ additions: [], locks: [] });
  const all = values().reduce(merged, readMapping(inside(chart, 'values.yaml')));
  return missingFrom(chart, job, { values: all, tags: mapping(all['tags']), above: [] }, '');
}
