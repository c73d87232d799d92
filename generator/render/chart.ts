import { resolve } from 'node:path';
import type { LoadedConfig } from '../../config/config.ts';
import { localPathOf } from '../../config/source.ts';
import type { OperatorConfig } from '../../core/generated/config.ts';
import type { LockedSource } from '../../core/generated/index.ts';
import { stringAt, type JsonObject } from '../../core/json/json.ts';
import type { FetchContext } from '../../io/context.ts';
import { inside } from '../../io/files.ts';
import { fetchDependencies, readMapping } from '../fetch/chart-dependencies.ts';
import type { ChartRequest, FetchedSource, SourceRequest } from '../fetch/source.ts';
import { renderChart } from './helm.ts';
import type { Reading } from './input.ts';

export type ChartJob = {
  readonly request: SourceRequest;
  readonly loaded: Pick<LoadedConfig, 'root' | 'namespace'>;
  readonly context: FetchContext;
  /** What the payload's CRDs add to the kinds of Kubernetes. */
  readonly payloadApis?: readonly string[];
  readonly preview?: ChartRequest['preview'];
};

export type ChartReading = Reading & { readonly lock: LockedSource; readonly madeUpSecrets: readonly string[] };

/** The top of what was fetched. A chart on this machine may depend on any folder. */
function boundaryOf({ path }: FetchedSource, { source }: SourceRequest): string | undefined {
  if (localPathOf(source) !== undefined) return undefined;
  const depth = resolve('/', source.path ?? '')
    .split('/')
    .filter(Boolean).length;
  return resolve(path, '../../'.repeat(depth));
}

/** Completes a chart with its dependencies, and renders it. */
export async function readChart(chart: FetchedSource, settings: OperatorConfig, job: ChartJob): Promise<ChartReading> {
  const { request, loaded, context, payloadApis = [] } = job;
  const { values, valuesFiles = [], kubeVersion, apiVersions } = settings.source;
  const files = valuesFiles.map((label) => ({ label, path: resolve(loaded.root, label) }));
  const allValues = (): JsonObject[] => [...files.map(readMapping), values ?? {}];
  const boundary = boundaryOf(chart, request);
  const { additions, locks } = await fetchDependencies(chart, allValues, { request, context, boundary });

  const { text, warnings, ...found } = await renderChart({
    operator: settings.name,
    namespace: settings.namespace ?? loaded.namespace,
    chart,
    additions,
    values,
    valuesFiles: files.map(({ path }) => path),
    kubeVersion,
    apiVersions,
    payloadApis: settings.capabilities === 'exact' ? payloadApis : undefined,
    runsHooks: settings.hooks && settings.hooks === 'run',
    generatedSecrets: settings.generatedSecrets,
    preview: job.preview,
  });
  return {
    ...found,
    manifests: [{ file: `${chart.label} (as rendered by helm)`, bytes: Buffer.from(text) }],
    metadata: [],
    version: stringAt(readMapping(inside(chart, 'Chart.yaml')), 'version'),
    lock: locks.length > 0 ? { ...chart.lock, dependencies: locks } : chart.lock,
    warnings: [...warnings],
  };
}
