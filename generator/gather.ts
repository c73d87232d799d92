import { createHash } from 'node:crypto';
import { canonicalJson, equal, type Path } from '../core/json/json.ts';
import type { IndexedOperator, LockedSource } from '../core/generated/index.ts';
import type { LoadedConfig, Operator } from '../config/config.ts';
import { refuse } from '../core/every.ts';
import type { Recipe } from './operator.ts';
import { locate, readManifests, readResources, type OperatorInput, type Reading } from './render/input.ts';
import type { Pins } from './fetch/pin-images.ts';
import { fetchSource } from './fetch/fetch.ts';
import type { FetchContext } from '../io/context.ts';
import { CHART_KEYS } from './fetch/spec.ts';
import type { FetchedSource, SourceRequest } from './fetch/source.ts';
import type { ChartReading } from './render/chart.ts';

/** What the operators of one run share. */
export type Run = {
  readonly loaded: LoadedConfig;
  /** Absolute paths that are never input: the config, the payload and the cache, should a source folder hold them. */
  readonly skipped: readonly string[];
  readonly context: FetchContext;
};

/** An operator with everything that its objects are made from. */
export type Gathered = Pick<Reading, 'version' | 'warnings'> & {
  readonly operator: Operator;
  readonly input: OperatorInput;
  readonly recipe: Recipe;
  /** Changes whenever `input` or `recipe` does. */
  readonly key: string;
  readonly lock: LockedSource;
  readonly pins: Pins;
};

/** Fetches an operator's source and reads it, through kustomize or helm where it takes them. */
export async function gather(
  operator: Operator,
  locked: IndexedOperator | undefined,
  run: Run,
  payloadApis?: readonly string[],
): Promise<Gathered> {
  const { loaded, skipped, context } = run;
  const { settings, placeOf } = operator;
  const origin = { ...placeOf('source'), placeOf: (path: Path) => placeOf('source', ...path) };
  const request = { operator: settings.name, source: settings.source, origin, locked };
  const fetched = await fetchSource(request, context);
  const { source, format } = locate(fetched, operator, loaded);
  if (format !== 'helm') refuseChartSettings(operator);
  const { name, certificates = {} } = loaded.config;
  const recipe = { payload: name, payloadNamespace: loaded.namespace, certificates, settings, env: operator.readEnv() };
  const { version, warnings, lock, ...files } =
    format === 'helm'
      ? await gatherChart(source, { request, recipe, payloadApis }, run)
      : {
          ...(await readManifests(source, format, operator, { skipped, offline: context.offline })),
          lock: source.lock,
        };
  const input = { format, ...files, resources: readResources(operator, loaded, skipped) };
  const key = keyOf(input, recipe);
  // A new release may name the same tag, such as latest, and must not run the old release's image.
  const pins = locked && equal(locked.source, lock) ? locked : {};
  return { operator, input, recipe, key, lock, pins, version, warnings };
}

async function gatherChart(
  chart: FetchedSource,
  { recipe, ...job }: { request: SourceRequest; recipe: Recipe; payloadApis?: readonly string[] },
  { loaded, context }: Run,
): Promise<ChartReading> {
  const [{ readChart }, { preview }] = await Promise.all([
    import('./render/chart.ts'),
    import('./transform/preview.ts'),
  ]);
  const known = { ...recipe, format: 'helm', namespace: recipe.settings.namespace ?? loaded.namespace } as const;
  return readChart(chart, recipe.settings, { ...job, loaded, context, preview: (object) => preview(object, known) });
}

const CHART_SETTINGS = ['generatedSecrets', 'capabilities'] as const;

function refuseChartSettings({ settings, placeOf, inherits }: Operator): void {
  const remedy = 'Remove it and use patches, or point the source at the folder with Chart.yaml.';
  const paths = [
    ...CHART_KEYS.filter((key) => settings.source[key] !== undefined).map((key) => ['source', key]),
    ...CHART_SETTINGS.filter((key) => settings[key] !== undefined && !inherits(key)).map((key) => [key]),
  ];
  refuse(
    paths.map((path) => ({
      ...placeOf(...path),
      message: `${settings.name} has ${path.at(-1)}, but is not a Helm chart`,
      remedy,
    })),
  );
}

function keyOf(
  { format, manifests, metadata, resources, skippedPreHooks = [] }: OperatorInput,
  recipe: Recipe,
): string {
  const lists = [manifests, metadata, resources];
  const outline = lists.map((files) => files.map(({ file, bytes }) => [file, bytes.length]));
  // Where the bytes came from does not matter, and a source's URL may hold credentials.
  const settings = { ...recipe.settings, source: undefined };
  const hash = createHash('sha256').update(
    canonicalJson({ format, outline, skippedPreHooks: [...skippedPreHooks], ...recipe, settings }),
  );
  for (const { bytes } of lists.flat()) hash.update(bytes);
  return hash.digest('hex');
}
