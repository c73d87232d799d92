import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringifyJson } from '../../core/json/json.ts';
import { InputError } from '../../core/problems.ts';
import { runProgram } from '../../io/exec.ts';
import type { Addition, ChartRequest } from '../fetch/source.ts';
import { apisOf, NARROWING_FILE, narrowingTemplate, withKubeVersionAsText } from './capabilities.ts';
import { chartFrom, hooksLackingIn, type RenderedChart } from './chart-output.ts';

/** Helm's own default changes with each of its releases, and the payload would change with it. */
const KUBE_VERSION = '1.34.0';

/** Two show whether a template draws on random values or the clock. The form of such a value takes more to be sure of. */
const RENDERINGS = { toNotice: 2, toDescribe: 4 };

/** Runs the real `helm template`. */
export async function renderChart(request: ChartRequest): Promise<RenderedChart> {
  const { kubeVersion = KUBE_VERSION, apiVersions = [], payloadApis, additions = [] } = request;
  const apis = payloadApis ? [...apisOf(kubeVersion), ...payloadApis, ...apiVersions] : apiVersions;
  const narrowing = payloadApis ? [{ file: NARROWING_FILE, text: narrowingTemplate(apis.length) }] : [];
  const outputs = await withAdditions(request.chart.path, [...additions, ...narrowing], (path) =>
    renderings(path, { ...request, kubeVersion, apiVersions: apis }),
  );
  return chartFrom(outputs, request);
}

/** Whether a text has today's date, or about this moment in seconds since 1970. */
function showsClock(text: string): boolean {
  const now = new Date();
  const date = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) => `${part}`.padStart(2, '0'));
  return new RegExp(`${date.join('.?')}|${`${now.getTime()}`.slice(0, 6)}\\d{4}`).test(text);
}

async function renderings(path: string, request: ChartRequest): Promise<string[][]> {
  const length = request.generatedSecrets?.length ? RENDERINGS.toDescribe : RENDERINGS.toNotice;
  const installs = await Promise.all(Array.from({ length }, () => helmTemplate(path, request)));
  if (installs[0]?.some(showsClock)) {
    // Renderings within one second agree on a timestamp, which the next run would not.
    await sleep(1000);
    installs[length - 1] = await helmTemplate(path, request);
  }
  if (!request.runsHooks) return installs;
  const upgradeOnly = async (install: readonly string[] = []): Promise<string[]> =>
    hooksLackingIn(install, await helmTemplate(path, request, ['--is-upgrade']), request.chart.label);
  // Many charts refuse an upgrade unless they find their passwords in a cluster.
  const first = await upgradeOnly(installs[0]).catch(() => []);
  if (first.length === 0) return installs;
  return Promise.all(
    installs.map(async (install, run) => [...install, ...(run === 0 ? first : await upgradeOnly(install))]),
  );
}

/** The chart itself is someone's source or part of the cache, so files are added to a copy. */
async function withAdditions<T>(
  chart: string,
  additions: readonly Addition[],
  use: (path: string) => Promise<T>,
): Promise<T> {
  if (additions.length === 0) return use(chart);
  const copy = mkdtempSync(join(tmpdir(), 'bindata-chart-'));
  const filter = (path: string): boolean => !['.git', 'node_modules'].includes(basename(path));
  try {
    for (const addition of [{ file: '', from: chart }, ...additions]) {
      const path = join(copy, addition.file);
      mkdirSync(dirname(path), { recursive: true });
      if ('text' in addition) writeFileSync(path, addition.text);
      else cpSync(addition.from, path, { recursive: true, dereference: true, filter });
    }
    return await use(copy);
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

async function helmTemplate(path: string, request: ChartRequest, more: readonly string[] = []): Promise<string[]> {
  const { operator, namespace, chart, values = {}, valuesFiles, kubeVersion, apiVersions = [] } = request;
  const flags = [
    '--include-crds',
    ...more,
    `--namespace=${namespace}`,
    `--kube-version=${kubeVersion}`,
    ...apiVersions.map((api) => `--api-versions=${api}`),
    // Helm reads the flag as a CSV record, so a comma in a path needs quotes.
    ...[...valuesFiles, '-'].map((file) => `--values="${file.replaceAll('"', '""')}"`),
  ];
  const result = await runProgram('helm', ['template', ...flags, '--', operator, path], {
    input: stringifyJson(values),
  });
  if (result.outcome === 'done') return withKubeVersionAsText(result.stdout.toString()).split(/^(?=---\n# Source: )/m);
  if (result.outcome === 'missing') {
    const remedy = 'Install Helm 3 or later, and put it on PATH.';
    throw new InputError({ file: chart.label, message: `${operator} is a Helm chart, and helm is missing`, remedy });
  }
  const reason = result.reason.replace(/^Error: /, '').replace(/\s*Use --debug flag.*/, '');
  const mayBeOurs = request.payloadApis && /Capabilities|semantic version/i.test(reason);
  throw new InputError({
    file: chart.label,
    message: `${operator}: helm template failed: ${reason.replaceAll(path, chart.label)}`,
    remedy: `Check the chart and its values${mayBeOurs ? ', or set "capabilities: helm"' : ''}.`,
  });
}
