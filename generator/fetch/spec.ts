import { isAbsolute, posix } from 'node:path';
import { equal, type JsonObject } from '../../core/json/json.ts';
import type { Problem } from '../../core/problems.ts';
import { isRange } from '../../core/ranges.ts';
import type { Source } from '../../core/generated/config.ts';
import { kindOf, type SourceKind } from '../../config/source.ts';
import { withoutCredentials } from '../../io/redact.ts';
import { hasTagOrDigest, parseReference } from '../../core/kube/image.ts';

type Key = keyof Source;

/** A chart can come from a folder, an image or git as well, so these go with every kind. */
export const CHART_KEYS: readonly Key[] = ['values', 'valuesFiles', 'kubeVersion', 'apiVersions'];
const KEYS: Record<SourceKind, readonly Key[]> = {
  path: ['path'],
  image: ['image', 'path', 'goModule', 'goMod'],
  git: ['git', 'ref', 'commit', 'path', 'goModule', 'goMod'],
  url: ['url', 'sha256', 'path'],
  chart: ['chart', 'repository', 'version'],
  catalog: ['catalog', 'package', 'channel', 'version'],
};

/** A mistake in one key of a source. */
export type SpecProblem = Problem & { readonly key?: Key };

/** The source as the index records it: what decides the pin, without credentials. */
export function lockedSpec(source: Source): JsonObject {
  const shown = (key: Key, value: string): string =>
    /^(git|url|repository)$/.test(key) ? withoutCredentials(value) : value;
  return Object.fromEntries(
    KEYS[kindOf(source)].flatMap((key) => (typeof source[key] === 'string' ? [[key, shown(key, source[key])]] : [])),
  );
}

export function isSameSpec(source: Source, locked: JsonObject): boolean {
  return equal(lockedSpec(source), locked);
}

/** Names a source in messages. */
export function labelOf(source: Source): string {
  return source.catalog === undefined ? addressOf(source) : `${source.catalog}#${source.package}`;
}

function addressOf({ image, git, ref, commit, url, chart, repository, version, path }: Source): string {
  const at = (name: string, pin: string | undefined): string => (pin === undefined ? name : `${name}@${pin}`);
  if (git !== undefined) return at(withoutCredentials(git), commit?.slice(0, 12) ?? ref);
  if (chart === undefined) return image ?? (url === undefined ? (path ?? '') : withoutCredentials(url));
  return at(
    repository === undefined ? chart : `${withoutCredentials(repository).replace(/\/$/, '')}/${chart}`,
    version,
  );
}

/** The `oci://` reference of a chart, if it is in a registry. */
export function chartReference({ chart = '', repository }: Source): string | undefined {
  const whole = repository === undefined ? chart : `${repository.replace(/\/$/, '')}/${chart}`;
  return whole.startsWith('oci://') ? whole : undefined;
}

type Check = (source: Source) => SpecProblem | false;

const isHttpUrl = (text: string): boolean => /^https?:\/\//i.test(text) && URL.canParse(text);
const leavesFolder = (path: string): boolean => isAbsolute(path) || /^\.\.(\/|$)/.test(posix.normalize(path));

const IMAGE_FORM = 'Write it as registry/repository:tag@sha256:…, in lower case and without credentials.';

/** Each gives the message and the remedy for a value that is wrong. Values that may hold credentials are not quoted. */
const checks: readonly Check[] = [
  ({ image }) =>
    image !== undefined &&
    !parseReference(image) && { key: 'image', message: 'image is not an image reference', remedy: IMAGE_FORM },
  ({ git }) =>
    git !== undefined &&
    /^$|^-|^[\w+.-]+::|\p{Cc}/u.test(git) && {
      key: 'git',
      message: 'git is not the address of a repository',
      remedy: 'Use an https, ssh or file URL, or a path.',
    },
  ({ ref }) =>
    ref !== undefined &&
    /^$|^[-+]|[\s\p{Cc}:~^?*[\\]|\.\.|@\{/u.test(ref) && {
      key: 'ref',
      message: `"${ref}" is not a git ref`,
      remedy: 'Name one branch or tag.',
    },
  ({ commit }) =>
    commit !== undefined &&
    !/^[0-9a-f]{7,40}$/i.test(commit) && {
      key: 'commit',
      message: `"${commit}" is not a commit`,
      remedy: 'Give 7 to 40 hexadecimal digits, and a branch or tag as ref.',
    },
  ({ url }) =>
    url !== undefined &&
    !isHttpUrl(url) && { key: 'url', message: 'url is not an HTTP or HTTPS URL', remedy: 'Use path for a local file.' },
  ({ sha256 }) =>
    sha256 !== undefined &&
    !/^(sha256:)?[0-9a-f]{64}$/i.test(sha256) && {
      key: 'sha256',
      message: 'sha256 is not a checksum',
      remedy: 'Give the 64 digits that sha256sum prints.',
    },
  (source) =>
    kindOf(source) !== 'path' &&
    leavesFolder(source.path ?? '.') && {
      key: 'path',
      message: `path "${source.path}" leads out of the source`,
      remedy: 'Write it relative to the top of the repository or image.',
    },
  ({ repository }) =>
    repository !== undefined &&
    !isHttpUrl(repository) &&
    !repository.startsWith('oci://') && {
      key: 'repository',
      message: 'repository is not a URL',
      remedy: 'Give the https:// or oci:// address, not the name from "helm repo add".',
    },
  (source) => {
    const reference = chartReference(source);
    const message = 'chart is not an OCI reference';
    return reference !== undefined && !parseReference(reference) && { key: 'chart', message, remedy: IMAGE_FORM };
  },
  ({ chart, repository }) =>
    chart?.includes('://') === true &&
    (repository !== undefined || !chart.startsWith('oci://')) && {
      key: 'chart',
      message: repository === undefined ? 'chart cannot be this kind of URL' : 'chart is a URL, and repository is set',
      remedy: 'Use a name with repository, an oci:// reference alone, or url for an archive.',
    },
  (source) =>
    source.version !== undefined &&
    source.catalog === undefined &&
    source.repository === undefined &&
    (chartReference(source) === undefined || hasTagOrDigest(source.chart ?? '')) && {
      key: 'version',
      message: 'version has no effect on a local chart, or beside a tag or digest',
      remedy: 'Remove it, or add repository.',
    },
  ({ catalog, package: name }) =>
    catalog !== undefined &&
    name === undefined && { key: 'catalog', message: 'catalog needs package', remedy: 'Name the package to take.' },
  ({ catalog, version }) =>
    catalog !== undefined &&
    version !== undefined &&
    !isRange(version) && {
      key: 'version',
      message: `"${version}" is not a version or a range`,
      remedy: 'Write it as 2.1.0, 2.x or ">=2.1 <3".',
    },
  (source) =>
    source.verify !== undefined &&
    (source.image ?? source.catalog ?? chartReference(source)) === undefined && {
      key: 'verify',
      message: 'only an image, a catalog or a chart in a registry can be verified',
      remedy: 'Remove verify. The lock holds this source by its commit or checksum.',
    },
  ({ verify }) =>
    verify !== undefined &&
    !/^(key|identity(Regexp)?,issuer)$/.test(Object.keys(verify).toSorted().join()) && {
      key: 'verify',
      message: 'verify does not say whose signature counts',
      remedy: 'Give key alone, or issuer with one of identity and identityRegexp.',
    },
  ({ goModule, image = '', ref, commit }) =>
    goModule !== undefined &&
    (hasTagOrDigest(image) || (ref ?? commit) !== undefined) && {
      key: 'goModule',
      message: 'goModule and a tag, digest, ref or commit both choose the version',
      remedy: 'Keep one of them.',
    },
  ({ goMod, goModule }) =>
    goMod !== undefined &&
    goModule === undefined && { key: 'goMod', message: 'goMod needs goModule', remedy: 'Name the required module.' },
];

export function specProblems(source: Source): SpecProblem[] {
  const kind = kindOf(source);
  const choices = 'path, image, git, url, chart or catalog';
  if (source[kind] === undefined) return [{ message: 'the source is empty', remedy: `Set one of ${choices}.` }];
  const strays = (Object.keys(source) as Key[]).filter(
    (key) => ![...KEYS[kind], ...CHART_KEYS, 'verify'].includes(key),
  );
  const remedy = `A source is one of ${choices}. Use only ${KEYS[kind].join(', ')} here.`;
  if (strays.length > 0) return strays.map((key) => ({ key, message: `${key} does not go with ${kind}`, remedy }));
  return checks.flatMap((check) => check(source) || []);
}
