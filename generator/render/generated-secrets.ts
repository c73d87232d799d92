/** Takes what a chart has made up out of its objects, and leaves word of how a cluster makes it. */
import { refuse } from '../../core/every.ts';
import { sha256 } from '../../core/hash.ts';
import { at, canonicalJson, entriesOf, equal, withValue, type JsonObject } from '../../core/json/json.ts';
import { mapping, text } from '../../core/json/view.ts';
import { isPreHook } from '../../core/kube/hooks.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { isKind, namespaceOf, type KubeObject } from '../../core/kube/object.ts';
import { podSpecPath } from '../../core/kube/pods.ts';
import { secretValue, secretView, withoutStringData } from '../../core/kube/secrets.ts';
import { clientsOf, mapClients } from '../../core/kube/webhooks.ts';
import { groupBy, summarize, unique } from '../../core/lists.ts';
import { CA_FROM, GENERATED } from '../../core/names.ts';
import type { Recipe } from '../../core/payload/recipe.ts';
import type { Problem } from '../../core/problems.ts';
import { withAnnotation } from '../model/manifest.ts';
import { derivesFrom, differ, holdValue, piecesOf, type RandomPart } from './random-parts.ts';
import { isMakeable, partsOf, placeOf, recipesFor, withCaKept, type SampledSecret } from './recipes.ts';

/** One object as each rendering has it. */
export type Renderings = readonly [KubeObject, ...KubeObject[]];

export type Steadied = {
  /** In the order given. What still differs between the renderings has nothing to do with the Secrets. */
  readonly objects: readonly Renderings[];
  readonly added: readonly KubeObject[];
};

const SET_IT = "Set that value in the chart's values, or have the chart use a Secret that you create.";

const each = ([first, ...rest]: Renderings, change: (object: KubeObject) => KubeObject): Renderings => [
  change(first),
  ...rest.map(change),
];

/** Empty for any other object. */
export function madeUpKeys(renderings: Renderings): string[] {
  if (!isKind(renderings[0], SECRET)) return [];
  const secrets = renderings.map(withoutStringData);
  const keys = Object.keys(secretView(secrets[0]).data);
  return keys.filter((key) => differ(secrets.map((secret) => secretValue(secret, key).toString('base64'))));
}

function sample(renderings: Renderings): SampledSecret & { readonly problems: Problem[] } {
  const { name } = renderings[0].metadata;
  const all = madeUpKeys(renderings).map((key) => {
    const pieces = piecesOf(renderings.map((secret) => secretValue(withoutStringData(secret), key)));
    return [key, pieces?.every((piece) => typeof piece === 'string' || isMakeable(piece)) ? pieces : []] as const;
  });
  const problems = all
    .filter(([, pieces]) => pieces.length === 0)
    .map(([key]) => ({ message: `bindata cannot make a value like ${key} of the Secret ${name}`, remedy: SET_IT }));
  return { name, keys: new Map(all), problems };
}

function derivedValues(secrets: readonly SampledSecret[]): Problem[] {
  const parts = secrets.flatMap(partsOf);
  const isDerived = (part: RandomPart): boolean =>
    parts.some((origin) => origin.samples[0]?.trim() !== part.samples[0]?.trim() && derivesFrom(part, origin));
  return secrets.flatMap(({ name, keys }) =>
    [...keys]
      .filter(([, pieces]) => pieces.some((piece) => typeof piece !== 'string' && isDerived(piece)))
      .map(([key]) => ({
        message: `${key} of the Secret ${name} is worked out from another made-up value, which bindata cannot repeat`,
        remedy: SET_IT,
      })),
  );
}

const caOf = (client: JsonObject | undefined): string =>
  Buffer.from(text(client?.['caBundle']) ?? '', 'base64').toString();

function madeUpCa(renderings: Renderings): RandomPart | undefined {
  const bundles = clientsOf(renderings[0]).map((_client, n) => renderings.map((it) => caOf(clientsOf(it)[n])));
  const samples = bundles.find(differ);
  return samples && { samples };
}

function withCaSource(renderings: Renderings, secrets: readonly SampledSecret[]): Renderings {
  const ca = madeUpCa(renderings);
  const place = ca && placeOf(secrets, ca);
  if (!place) return renderings;
  const withoutCa = (client: JsonObject): JsonObject =>
    ca.samples.includes(caOf(client)) ? withValue(client, ['caBundle'], undefined) : client;
  return each(renderings, (it) => withAnnotation(mapClients(it, withoutCa), CA_FROM, `${place.name}/${place.key}`));
}

function withRecipe(secret: KubeObject, recipe: Recipe): KubeObject {
  const paths = Object.keys(recipe.keys).flatMap((key) => [
    ['data', key],
    ['stringData', key],
  ]);
  const rest = paths.reduce((object, path) => withValue(object, path, undefined), secret);
  const tidy = ['data', 'stringData'].reduce(
    (it, map) => (equal(it[map], {}) ? withValue(it, [map], undefined) : it),
    rest,
  );
  return withAnnotation(tidy, GENERATED, canonicalJson(recipe as JsonObject));
}

/** A checksum is there to restart Pods when a Secret changes. It still does so for the Secret's other values. */
function withSteadyChecksums(renderings: Renderings, checksum: string): Renderings {
  const spec = podSpecPath(renderings[0]);
  const maps = [[], ...(spec ? [spec.slice(0, -1)] : [])].map((owner) => [...owner, 'metadata', 'annotations']);
  const changing = maps
    .flatMap((path) => entriesOf(mapping(at(renderings[0], ...path))).map(([key]) => [...path, key]))
    .filter((path) => differ(renderings.map((object) => text(at(object, ...path)) ?? '')));
  return each(renderings, (object) => changing.reduce((rest, path) => withValue(rest, path, checksum), object));
}

function leaks(renderings: Renderings, secrets: readonly SampledSecret[]): Problem[] {
  const [{ kind, metadata }, texts] = [renderings[0], renderings.map((object) => canonicalJson(object))];
  const origin = secrets.find((secret) => partsOf(secret).some((part) => holdValue(texts, part)));
  const what = origin ? `a made-up value of the Secret ${origin.name}` : madeUpCa(renderings) && 'a made-up CA';
  return what
    ? [{ message: `${kind} ${metadata.name} holds ${what}, which must not enter the payload`, remedy: SET_IT }]
    : [];
}

function unlisted(objects: readonly Renderings[], names: readonly string[]): Problem[] {
  const found = unique(objects.filter((it) => madeUpKeys(it).length > 0).map(([{ metadata }]) => metadata.name));
  return found
    .filter((name) => !names.includes(name))
    .map((name) => ({
      message: `the chart makes up values in the Secret ${name}, which generatedSecrets does not name`,
      remedy: `Set "generatedSecrets: [${found.join(', ')}]", or set the values in the chart's values.`,
    }));
}

/** A value goes by its Secret's name, so Secrets of one name in several namespaces have to be copies. */
function unequalNamesakes(secrets: readonly Renderings[]): Problem[] {
  const valuesOf = (renderings: Renderings): string =>
    canonicalJson(
      madeUpKeys(renderings).map((key) => [key, secretValue(withoutStringData(renderings[0]), key).toString('base64')]),
    );
  return [...groupBy(secrets, ([{ metadata }]) => metadata.name)]
    .filter(([, same]) => differ(same.map(([it]) => namespaceOf(it) ?? '')) && differ(same.map(valuesOf)))
    .map(([name]) => ({
      message: `the Secrets named ${name} have other made-up values in each namespace`,
      remedy: SET_IT,
    }));
}

/** `objects` are those that differ between the renderings. Throws an InputError if a made-up value would remain. */
export function withGeneratedSecrets(
  objects: readonly Renderings[],
  { operator, names, file }: { readonly operator: string; readonly names: readonly string[]; readonly file: string },
): Steadied {
  const fail = (problems: readonly Problem[]): void =>
    refuse(problems.map((problem) => ({ ...problem, file, message: `${operator}: ${problem.message}` })));
  // A value that Secrets share is made by the first, and a hook cannot wait for what comes after it.
  const listed = objects
    .filter((it) => madeUpKeys(it).length > 0)
    .toSorted(([a], [b]) => Number(isPreHook(b)) - Number(isPreHook(a)));
  const sampled = listed.map(sample);
  fail([
    ...unlisted(objects, names),
    ...unequalNamesakes(listed),
    ...sampled.flatMap(({ problems }) => problems),
    ...derivedValues(sampled),
  ]);

  const secrets = objects.flatMap((it) => madeUpCa(it) ?? []).reduce(withCaKept, sampled);
  const caName = `${operator}-generated-ca`;
  const recipes = recipesFor(secrets, caName);
  const emptied = objects.map((renderings) => {
    const recipe = listed.includes(renderings) ? recipes.get(renderings[0].metadata.name) : undefined;
    return recipe ? each(renderings, (secret) => withRecipe(secret, recipe)) : withCaSource(renderings, secrets);
  });
  const content = emptied.flatMap(([it]) =>
    isKind(it, SECRET) ? canonicalJson([it['data'] ?? {}, it['stringData'] ?? {}]) : [],
  );
  const steadied = emptied.map((renderings) => withSteadyChecksums(renderings, sha256(content.join('\n'))));
  fail(steadied.flatMap((renderings) => leaks(renderings, secrets)));

  const ca = recipes.get(caName);
  const hook =
    listed[0] && isPreHook(listed[0][0])
      ? { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade', 'helm.sh/hook-weight': '-1000' } }
      : {};
  return { objects: steadied, added: ca ? [withRecipe({ ...SECRET, metadata: { name: caName, ...hook } }, ca)] : [] };
}

export function idleNames(names: readonly string[], found: readonly string[], operator: string): Problem[] {
  const idle = names.filter((name) => !found.includes(name));
  const message = `${operator}: generatedSecrets names ${summarize(idle)}, in which the chart makes up no value`;
  return idle.length > 0
    ? [{ message, remedy: 'Remove the name. A value that the chart is given enters the payload.' }]
    : [];
}
