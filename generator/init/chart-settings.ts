import type { OperatorConfig } from '../../core/generated/config.ts';
import { ProblemError, type Problem } from '../../core/problems.ts';
import type { FetchContext } from '../../io/context.ts';
import type { FetchedSource } from '../fetch/source.ts';
import { readChart } from '../render/chart.ts';

type Settings = Pick<OperatorConfig, 'hooks' | 'capabilities' | 'generatedSecrets'>;

/** With an empty list of Secrets, `generate` refuses a made-up value and says which to name. */
export const CHART_SETTINGS: Settings = { hooks: 'run', capabilities: 'exact', generatedSecrets: [] };

/** Renders the chart to find its made-up values. One that needs values first is no reason to stop. */
export async function chartSettings(
  chart: FetchedSource,
  operator: OperatorConfig,
  context: FetchContext,
): Promise<{ settings: Settings; warnings: readonly Problem[] }> {
  const request = { operator: operator.name, source: operator.source, origin: {} };
  const job = { request, context, loaded: { root: context.root, namespace: operator.name } };
  try {
    const { madeUpSecrets } = await readChart(
      chart,
      { ...operator, ...CHART_SETTINGS, generatedSecrets: undefined },
      job,
    );
    return { settings: { ...CHART_SETTINGS, generatedSecrets: madeUpSecrets.toSorted() }, warnings: [] };
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    return { settings: CHART_SETTINGS, warnings: error.problems };
  }
}
