import { existsSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import { InputError, UnreachableError, type Problem } from '../../core/problems.ts';
import type { OperatorConfig, Source } from '../../core/generated/config.ts';
import type { LockedSource } from '../../core/generated/index.ts';
import { awaitEvery, mapEvery } from '../../core/every.ts';
import { fetchSource } from '../fetch/fetch.ts';
import { withoutCredentials } from '../../io/redact.ts';
import type { FetchContext } from '../../io/context.ts';
import { CHART_SETTINGS, chartSettings } from './chart-settings.ts';
import { guessName, guessSource } from './guess.ts';
import { inspect } from './inspect.ts';

export type Guess = { readonly operator: OperatorConfig; readonly warnings: readonly Problem[] };

/** Turns `[NAME=]SOURCE` arguments into operators. It looks inside each source that it can reach. */
export function guessOperators(texts: readonly string[], context: FetchContext): Promise<Guess[]> {
  const taken = new Set<string>();
  const operators = mapEvery(texts, (text) => {
    const { name, source } = parse(text, context.root);
    let free = name;
    for (let number = 2; taken.has(free); number += 1) free = `${name}-${number}`;
    taken.add(free);
    return { name: free, source };
  });
  return awaitEvery(operators.map((operator) => refine(operator, context)));
}

function parse(text: string, root: string): OperatorConfig {
  const [, name, rest = text] = existsSync(resolve(root, text))
    ? []
    : (/^([a-z0-9](?:[-a-z0-9]{0,57}[a-z0-9])?)=(.+)$/.exec(text) ?? []);
  const local = resolve(root, rest);
  if (rest !== '' && existsSync(local)) {
    const path = relative(root, local).replaceAll(sep, '/') || '.';
    const isBareRepository = existsSync(resolve(local, 'HEAD')) && existsSync(resolve(local, 'objects'));
    return { name: name ?? guessName({ path: local }), source: isBareRepository ? { git: `./${path}` } : { path } };
  }
  const source = guessSource(rest);
  if (source) return { name: name ?? guessName(source), source };
  throw new InputError({
    message: `"${withoutCredentials(rest).replace(/^[^/]*:[^/]*@/, '')}" is not a file or folder, an image, or a URL`,
    remedy: 'Check the path, or give an image with its registry, such as registry.example.com/db-bundle:v1.',
  });
}

async function refine({ name, source: given }: OperatorConfig, context: FetchContext): Promise<Guess> {
  const source = shareable(given);
  const warnings: Problem[] = [];
  if (source.git !== given.git || source.url !== given.url) {
    const remedy =
      'The config is checked in. Give git a credential helper, or keep a copy of a private file as a path.';
    warnings.push({ message: `${name}: the credentials in its URL are left out`, remedy });
  }
  try {
    const found = await lookInside({ name, source: given }, context);
    return { ...found, warnings: [...warnings, ...found.warnings] };
  } catch (error) {
    if (!(error instanceof UnreachableError)) throw error;
    const settings = given.chart === undefined ? {} : CHART_SETTINGS;
    return { operator: { name, source, ...settings }, warnings: [...warnings, ...error.problems] };
  }
}

async function lookInside({ name, source: given }: OperatorConfig, context: FetchContext): Promise<Guess> {
  const { path, label, lock } = await fetchSource({ operator: name, source: given, origin: {} }, context);
  const { inside, format } = inspect(path, given.git !== undefined && given.path === undefined);
  const found = {
    ...versionFor(given, lock),
    ...(inside === undefined ? {} : { path: posix.join(given.path ?? '', inside) }),
  };
  const isArtifact = given.chart !== undefined && format !== 'helm';
  const image = [given.chart?.slice('oci://'.length), found.version ?? given.version].filter(Boolean).join(':');
  const operator = { name, source: isArtifact ? { image } : { ...shareable(given), ...found }, format };
  if (format !== 'helm') return { operator, warnings: [] };
  const chart = await chartSettings({ path: join(path, inside ?? ''), label, lock }, operator, context);
  return { operator: { ...operator, ...chart.settings }, warnings: chart.warnings };
}

/** What has no version in its name gets one that Renovate can move. */
function versionFor({ git, ref = '', chart }: Source, lock: LockedSource): Pick<Source, 'commit' | 'version'> {
  if (git !== undefined && !/\d\.\d|^[0-9a-f]{40}$/.test(ref)) return { commit: lock.commit };
  return chart !== undefined && lock.resolved !== undefined ? { version: lock.resolved } : {};
}

function shareable(source: Source): Source {
  const { git, url } = source;
  return { ...source, git: git && withoutCredentials(git), url: url && withoutCredentials(url) };
}
