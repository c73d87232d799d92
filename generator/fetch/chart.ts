import maxSatisfying from 'semver/ranges/max-satisfying.js';
import validVersion from 'semver/functions/valid.js';
import type { Json } from '../../core/json/json.ts';
import { fields, listOf, mapping, text, texts, withDefault } from '../../core/json/view.ts';
import { tagToVersion, versionToTag } from '../../core/kube/image.ts';
import { summarize } from '../../core/lists.ts';
import { InputError, suggest } from '../../core/problems.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { hexOf, verified } from '../../io/digest.ts';
import { authorizationIn } from '../../io/authorization.ts';
import { download } from './download.ts';
import { FetchFailure, NotFound } from '../../io/failure.ts';
import { RESOLVE_AGAIN, type Job, type Resolved } from './fetcher.ts';
import type { FileTree } from '../../io/file-tree.ts';
import { helmAuthorization } from './helm-repositories.ts';
import { nextUrl } from '../../io/http.ts';
import { resolvedImage } from './image.ts';
import { withoutCredentials } from '../../io/redact.ts';
import { referenceOf, RegistryClient } from '../../oci/client.ts';
import { chartReference } from './spec.ts';
import { unpackFile } from './url.ts';

/** Helm's type for a chart's archive, and the one that it used before 3.7. */
const CHART_LAYER = /^application\/(vnd\.cncf\.helm\.chart\.content\.v1\.)?tar\+gzip$/;

const indexView = fields({ entries: withDefault(mapping, {}) });
const releasesView = listOf(fields({ version: withDefault(text, ''), urls: texts, digest: text }));

/** Charts are fetched here and not by helm, so that they are pinned, cached and verified like any other source. */
export function fetchChart(job: Job): Promise<Resolved> {
  const reference = chartReference(job.source);
  return reference === undefined ? fromRepository(job) : fromRegistry(reference, job);
}

/** An exact version, else the highest in the range. Prereleases count only where the range names one. */
export function chooseVersion(wanted: string | undefined, versions: readonly string[]): string {
  const range = wanted?.replaceAll(',', ' ') ?? '*';
  const found = versions.find((version) => version === wanted) ?? maxSatisfying(versions, range, { loose: true });
  if (found !== null) return found;
  const remedy = versions.length > 0 ? `It has ${summarize(versions)}.` : 'Check the name of the chart.';
  throw new NotFound(`it has no ${wanted === undefined ? 'release' : `version ${wanted}`}`, remedy);
}

function fromRegistry(address: string, { source: { version }, pin, cache, context }: Job): Promise<Resolved> {
  const reference = referenceOf(address);
  const client = new RegistryClient(reference, context);
  const choose = (tags: readonly string[]): string => chooseVersion(version, tags.map(tagToVersion));
  return resolvedImage(client, pin, async () => {
    if (reference.digest !== undefined) return { digest: reference.digest };
    const exact = reference.tag ?? (validVersion(version) === null ? undefined : version);
    const chosen = exact ?? (await cache.resolve(`chart ${client.name} ${version}`, () => client.chooseTag(choose)));
    return { resolved: exact ? undefined : chosen, digest: await client.digestOf(versionToTag(chosen)) };
  });
}

async function fromRepository(job: Job): Promise<Resolved> {
  const { source, pin, cache } = job;
  const resolve = async (): Promise<string> => {
    const { version, archive } = await pull(source.version, job);
    return `${hexOf(cache.store(archive))} ${version}`;
  };
  const name = `chart ${withoutCredentials(source.repository ?? '')} ${source.chart} ${source.version}`;
  const [sha256 = '', version] =
    pin.sha256 === undefined
      ? (await cache.resolve(name, resolve)).split(' ')
      : [pin.sha256, pin.resolved ?? source.version];

  const load = async (): Promise<Buffer> => (await pull(version, job)).archive;
  const content = async (): Promise<FileTree> =>
    unpackFile(await cache.blob(`sha256:${sha256}`, { what: 'the chart', load, ifChanged: RESOLVE_AGAIN }));
  return {
    pin: { resolved: version === source.version ? undefined : version, sha256 },
    key: `file ${sha256}`,
    content,
  };
}

async function pull(wanted: string | undefined, job: Job): Promise<{ version: string; archive: Buffer }> {
  const { chart = '', repository = '' } = job.source;
  const indexUrl = new URL(repository);
  indexUrl.pathname = indexUrl.pathname.replace(/\/?$/, '/index.yaml');
  const authorization = authorizationIn(indexUrl) ?? helmAuthorization(repository);
  const index = (await download(indexUrl, job.context, authorization)).toString();
  const charts = indexView(parseRepositoryIndex(index, chart)).entries;
  if (!Object.hasOwn(charts, chart)) {
    const names = Object.keys(charts);
    throw new NotFound(
      `the repository has no chart "${chart}"`,
      names.length > 0 ? suggest(chart, names) : 'It is empty.',
    );
  }

  const releases = new Map(releasesView(charts[chart]).map((release) => [release.version, release]));
  const version = chooseVersion(wanted, [...releases.keys()]);
  const location = releases.get(version)?.urls[0] ?? '';
  if (location.startsWith('oci://')) return { version, archive: await archiveInRegistry(location, version, job) };
  const url = nextUrl(location, indexUrl, job.context);
  const archive = await download(url, job.context, url.origin === indexUrl.origin ? authorization : undefined);
  const listed = releases.get(version)?.digest;
  if (listed)
    verified(archive, `sha256:${hexOf(listed)}`, "The archive differs from the repository's index. Try later.");
  return { version, archive };
}

/** A repository whose charts have moved to a registry keeps its index, and points there. */
async function archiveInRegistry(address: string, version: string, { context }: Job): Promise<Buffer> {
  const reference = referenceOf(address);
  const client = new RegistryClient(reference, context);
  const digest = reference.digest ?? (await client.digestOf(reference.tag ?? versionToTag(version)));
  const layer = (await client.imageOf(digest)).layers.find(({ mediaType }) => CHART_LAYER.test(mediaType));
  if (layer) return client.blob(layer);
  throw new FetchFailure(`the repository points to ${client.name}, which holds no chart`, 'Choose another version.');
}

/** An index can be tens of megabytes. Where it is laid out as Helm writes it, only one chart's part is parsed. */
function partFor(chart: string, index: string): string {
  const start = index.indexOf(`\n  ${chart}:\n  - `);
  if (start === -1) return index;
  const rest = index.slice(start + 1);
  const end = rest.search(/\n(?: {2})?[^\s-]/);
  const part = end === -1 ? rest : rest.slice(0, end);
  const mayHaveAlias = /[:-] \*\w/.test(part);
  return mayHaveAlias ? index : `entries:\n${part}\n`;
}

function parseRepositoryIndex(index: string, chart: string): Json | undefined {
  try {
    return parseYaml(partFor(chart, index), 'index.yaml')[0]?.value;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new FetchFailure('its index.yaml is not valid YAML', 'Check that the URL is that of a chart repository.');
  }
}
