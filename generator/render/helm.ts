import { stringifyJson } from '../../core/json/json.ts';
import { fields, mapping, text, withDefault } from '../../core/json/view.ts';
import { isHelmHook, isHelmTest, mentionsHooks } from '../../core/kube/hooks.ts';
import { summarize, unique } from '../../core/lists.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { runProgram } from '../../io/exec.ts';
import type { ChartRequest } from '../fetch/source.ts';

/** Helm's own default changes with each of its releases, and the payload would change with it. */
const KUBE_VERSION = '1.34.0';

export type RenderedChart = {
  /** A stream of YAML documents, with the chart's CRDs and without its hooks. */
  readonly text: string;
  readonly warnings: readonly Problem[];
};

const name = withDefault(text, '');
const headView = fields({
  apiVersion: name,
  kind: name,
  metadata: fields({ name, generateName: name, annotations: mapping }),
});

type Hook = { readonly object: string; readonly isTest: boolean };

/** Runs the real `helm template`. */
export async function renderChart(request: ChartRequest): Promise<RenderedChart> {
  const { operator, chart } = request;
  // Only a second run shows whether a template draws on random values or the clock.
  const [documents, again] = await Promise.all([helmTemplate(request), helmTemplate(request)]);
  const hooks = documents.map((document) => hookOf(document, chart.label));
  const kept = documents.filter((_document, position) => hooks[position] === undefined);
  const leftOut = hooks.flatMap((hook) => (hook && !hook.isTest ? hook.object : []));
  const repeated = new Set(again);
  const unstable = unique(kept.filter((document) => !repeated.has(document)).map(templateOf));

  const warnings: Problem[] = [];
  if (leftOut.length > 0) {
    warnings.push({
      file: chart.label,
      message: `${operator}: Helm hooks are left out: ${summarize(leftOut)}`,
      remedy: "Turn them off in the chart's values, or list what the operator needs of them under resources.",
    });
  }
  if (unstable.length > 0) {
    warnings.push({
      file: chart.label,
      message: `${operator}: the chart gives different output on every run, in ${summarize(unstable)}`,
      remedy: 'Set the values that it makes up, or exclude those objects. Otherwise the payload is always stale.',
    });
  }
  return { text: kept.join(''), warnings };
}

async function helmTemplate(request: ChartRequest): Promise<string[]> {
  const { operator, namespace, chart, values = {}, valuesFiles, kubeVersion, apiVersions = [] } = request;
  const flags = [
    '--include-crds',
    `--namespace=${namespace}`,
    `--kube-version=${kubeVersion ?? KUBE_VERSION}`,
    ...apiVersions.map((api) => `--api-versions=${api}`),
    // Helm reads the flag as a CSV record, so a comma in a path needs quotes.
    ...[...valuesFiles, '-'].map((file) => `--values="${file.replaceAll('"', '""')}"`),
  ];
  const args = ['template', ...flags, '--', operator, chart.path];
  const result = await runProgram('helm', args, { input: stringifyJson(values) });
  if (result.outcome === 'done') return result.stdout.toString().split(/^(?=---\n# Source: )/m);
  if (result.outcome === 'missing') {
    const remedy = 'Install Helm 3 or later, and put it on PATH.';
    throw new InputError({ file: chart.label, message: `${operator} is a Helm chart, and helm is missing`, remedy });
  }
  const reason = result.reason.replace(/^Error: /, '').replace(/\s*Use --debug flag.*/, '');
  throw new InputError({
    file: chart.label,
    message: `${operator}: helm template failed: ${reason.replaceAll(chart.path, chart.label)}`,
    remedy: reason.includes('missing in charts/')
      ? 'Run "helm dependency build" in the chart, or take the chart from its repository.'
      : 'Check the chart and its values.',
  });
}

function templateOf(document: string): string {
  return /^# Source: (.*)/m.exec(document)?.[1] ?? 'a template';
}

/** A chart's hooks go before its output is read as manifests, since they may have a random name or none. */
function hookOf(document: string, file: string): Hook | undefined {
  if (!mentionsHooks(document)) return undefined;
  const head = headView(parseYaml(document, `${file}: ${templateOf(document)}`)[0]?.value);
  const object = `${head.kind} ${head.metadata.name || head.metadata.generateName}`;
  return isHelmHook(head) ? { object, isTest: isHelmTest(head) } : undefined;
}
