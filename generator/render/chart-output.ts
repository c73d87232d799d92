/** Makes one text out of several renderings of a chart: the same on every run, as far as the settings allow. */
import { refuse } from '../../core/every.ts';
import { canonicalJson, equal, withValue } from '../../core/json/json.ts';
import { fields, mapping, text, withDefault, type Viewed } from '../../core/json/view.ts';
import { hookToRun, isHelmHook, isHelmTest, isPreHook, mentionsHooks } from '../../core/kube/hooks.ts';
import { isKubeObject, type KubeObject } from '../../core/kube/object.ts';
import { summarize, unique } from '../../core/lists.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import type { ChartRequest } from '../fetch/source.ts';
import { idleNames, madeUpKeys, withGeneratedSecrets, type Renderings } from './generated-secrets.ts';
import { differ } from './random-parts.ts';

export type RenderedChart = {
  /** A stream of YAML documents, with the chart's CRDs. */
  readonly text: string;
  /** The hooks that Helm would run before the other objects and that are left out, each as `Kind name`. */
  readonly skippedPreHooks: readonly string[];
  /** The names of the Secrets with made-up values. */
  readonly madeUpSecrets: readonly string[];
  readonly warnings: readonly Problem[];
};

/** One document's text, as each rendering has it. */
type Document = readonly string[];

const word = withDefault(text, '');
const headView = fields({
  apiVersion: word,
  kind: word,
  metadata: fields({ name: word, generateName: word, annotations: mapping }),
});
type Head = Viewed<typeof headView>;

const TIMESTAMP = /\d{10,}|\d{4}(-\d\d){4,5}/;

const templateOf = (document = ''): string => /^# Source: (.*)/m.exec(document)?.[1] ?? 'a template';
const parse = (document: string, file: string): ReturnType<typeof parseYaml> =>
  parseYaml(document, `${file}: ${templateOf(document)}`, () => {});
const rewritten = (document: string | undefined, object: KubeObject): string =>
  `---\n# Source: ${templateOf(document)}\n${stringifyYaml(object)}`;
const describeHook = ({ kind, metadata }: Head): string => `${kind} ${metadata.name || metadata.generateName}`;

/** A hook is told before the output is read as manifests, since it may have a random name or none. */
function hookIn(document: string, file: string): Head | undefined {
  const head = mentionsHooks(document) ? headView(parse(document, file)[0]?.value) : undefined;
  return head && isHelmHook(head) ? head : undefined;
}

/** The hooks that a chart renders only for an upgrade. Names may be random, so the template and the events tell. */
export function hooksLackingIn(install: readonly string[], upgrade: readonly string[], file: string): string[] {
  const keyOf = (document: string): string | undefined => {
    const head = hookIn(document, file);
    const events = head && hookToRun(head)?.events.filter((event) => !event.endsWith('-install'));
    return events?.length ? `${templateOf(document)} ${head?.kind} ${events.join()}` : undefined;
  };
  const known = new Set([undefined, ...install.map(keyOf)]);
  return upgrade.filter((document) => !known.has(keyOf(document)));
}

/** A chart varies a hook's name so that each run has an object of its own. Here each run replaces the last one's. */
function withSteadyName(document: Document, file: string): Document {
  const heads = document.flatMap((one) => hookIn(one, file) ?? []);
  const names = heads.map(({ metadata }) => metadata.name);
  if (names[0] === '') {
    const name = `${heads[0]?.metadata.generateName}hook`;
    return document.map((one) => {
      const named = withValue(mapping(parse(one, file)[0]?.value) ?? {}, ['metadata', 'name'], name);
      return isKubeObject(named) ? rewritten(one, withValue(named, ['metadata', 'generateName'], undefined)) : one;
    });
  }
  if (names.length === 0) return document;
  const words = names.map((name) => name.replace(TIMESTAMP, 'hook').split('-'));
  const steady = (words[0] ?? []).map((one, place) => (differ(words.map((all) => all[place] ?? '')) ? 'hook' : one));
  const name = steady.join('-');
  return document.map((one, run) => one.replaceAll(names[run] ?? name, name));
}

function renderingsOf(document: Document, file: string): Renderings | undefined {
  const [first, ...rest] = document.flatMap((one) => parse(one, file).map(({ value }) => value)).filter(isKubeObject);
  return first && rest.length === document.length - 1 ? [first, ...rest] : undefined;
}

/** What would enter the payload from each rendering. */
function shippedFrom(document: Document, { chart, preview = (object) => object }: ChartRequest): string[] {
  return document.map((one) =>
    canonicalJson(parse(one, chart.label).map(({ value }) => (isKubeObject(value) ? (preview(value) ?? null) : value))),
  );
}

type Varying = { readonly document: Document; readonly renderings: Renderings };

function withoutMadeUpValues(
  documents: readonly Document[],
  varying: readonly Varying[],
  request: ChartRequest,
): Document[] {
  const { operator, generatedSecrets: names, chart } = request;
  if (!names) return [...documents];
  const { objects, added } = withGeneratedSecrets(
    varying.map(({ renderings }) => renderings),
    { operator, names, file: chart.label },
  );
  const steadied = documents.map((document) => {
    const renderings = objects[varying.findIndex((it) => it.document === document)];
    // A chart may write the keys of a mapping in any order.
    const distinct = renderings?.filter((object, run) => run === 0 || !equal(object, renderings[0]));
    return distinct?.map((object) => rewritten(document[0], object)) ?? document;
  });
  return [...steadied, ...added.map((object) => [rewritten(undefined, object)])];
}

function aligned(
  outputs: readonly (readonly string[])[],
  { operator, chart, generatedSecrets }: ChartRequest,
): Document[] {
  if (generatedSecrets && differ(outputs.map(({ length }) => `${length}`))) {
    const message = `${operator}: the chart gives other objects on every run`;
    throw new InputError({ file: chart.label, message, remedy: 'Set the values that it makes up.' });
  }
  const known = outputs.map((output) => new Set(output));
  return (outputs[0] ?? []).map((one, place) =>
    outputs.map((output, run) => (known[run]?.has(one) ? one : (output[place] ?? ''))),
  );
}

function hookWarnings(skipped: readonly Head[], { operator, runsHooks }: ChartRequest): Problem[] {
  if (skipped.length === 0 || runsHooks === false) return [];
  const message = `${operator}: Helm hooks are left out: ${summarize(skipped.map(describeHook))}`;
  return [{ message, remedy: 'Set "hooks: run" on the operator to run them, or "hooks: skip" to silence this.' }];
}

/** A template that loops over the `keys` of a mapping gives them in any order, but makes nothing up. */
function refuseMadeUpValues(unstable: readonly Document[], request: ChartRequest): void {
  const madeUp = unstable.filter((it) =>
    differ(shippedFrom(it, request).map((one) => one.split('').toSorted().join(''))),
  );
  refuse(
    madeUp.map(([first = '']) => {
      const { kind, metadata } = headView(parse(first, request.chart.label)[0]?.value);
      return {
        file: request.chart.label,
        message: `${request.operator}: ${kind} ${metadata.name} in ${templateOf(first)} has a made-up value, which must not enter the payload`,
        remedy: "Set it in the chart's values, replace it with a patch, or exclude the object.",
      };
    }),
  );
}

function instabilityWarnings(
  unstable: readonly Document[],
  secrets: readonly string[],
  request: ChartRequest,
): Problem[] {
  if (unstable.length === 0) return [];
  const templates = unique(unstable.map(([first]) => templateOf(first)));
  const remedy =
    secrets.length > 0 && !request.generatedSecrets
      ? `Set "generatedSecrets: [${secrets.join(', ')}]" on the operator, which keeps the made-up values out of the payload.`
      : 'Set the values that it makes up, or patch or exclude those objects. Otherwise the payload is always stale.';
  return [
    {
      message: `${request.operator}: the chart gives different output on every run, in ${summarize(templates)}`,
      remedy,
    },
  ];
}

export function chartFrom(outputs: readonly (readonly string[])[], request: ChartRequest): RenderedChart {
  const { operator, runsHooks, generatedSecrets } = request;
  const file = request.chart.label;
  const all = aligned(outputs, request).map((document) => ({ document, hook: hookIn(document[0] ?? '', file) }));
  const skipped = runsHooks ? [] : all.flatMap(({ hook }) => (hook && !isHelmTest(hook) ? hook : []));
  const kept = all.flatMap(({ document, hook }) => {
    if (!hook) return [document];
    return runsHooks && !isHelmTest(hook) ? [withSteadyName(document, file)] : [];
  });

  const isUnstable = (document: Document): boolean => differ(document) && differ(shippedFrom(document, request));
  const varying = kept.filter(isUnstable).flatMap((document) => {
    const renderings = renderingsOf(document, file);
    return renderings ? { document, renderings } : [];
  });
  const objects = varying.map(({ renderings }) => renderings);
  const madeUpSecrets = unique(
    objects.filter((it) => madeUpKeys(it).length > 0).map(([{ metadata }]) => metadata.name),
  );
  const documents = withoutMadeUpValues(kept, varying, request);
  const unstable = documents.filter(isUnstable);
  if (generatedSecrets) refuseMadeUpValues(unstable, request);
  const warnings = [
    ...hookWarnings(skipped, request),
    ...instabilityWarnings(unstable, madeUpSecrets, request),
    ...idleNames(generatedSecrets ?? [], madeUpSecrets, operator),
  ];
  return {
    text: documents.map(([first]) => first).join(''),
    skippedPreHooks: skipped.filter(isPreHook).map(describeHook),
    madeUpSecrets,
    warnings: warnings.map((warning) => ({ ...warning, file })),
  };
}
