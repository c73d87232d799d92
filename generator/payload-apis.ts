/** A chart with `capabilities: exact` sees the kinds of the payload's CRDs, which are known only once all is rendered. */
import type { Operator } from '../config/config.ts';
import { crdView } from '../core/crd/definition.ts';
import { versionsOf } from '../core/crd/schema.ts';
import { CRD } from '../core/kube/kinds.ts';
import { unique } from '../core/lists.ts';
import { builtFrom } from './build.ts';
import type { Gathered, Run } from './gather.ts';
import { ofKind } from './model/manifest.ts';

type Gather = (operator: Operator, payloadApis?: readonly string[]) => Promise<Gathered>;

/** Nothing for an operator that fails, whose failure is reported when the payload is built. */
async function apisIn(gathering: Promise<Gathered>, run: Run): Promise<string[]> {
  const manifests = await gathering.then((gathered) => builtFrom(gathered, run).manifests).catch(() => []);
  return ofKind(manifests, CRD).flatMap(({ object }) => {
    const { group, names } = crdView(object).spec;
    const served = versionsOf(object).filter((version) => version.served);
    return served.flatMap(({ name }) => [`${group}/${name}`, `${group}/${name}/${names.kind}`]);
  });
}

/** Gathers every operator, and such a chart again. It may fail without those kinds, which counts only if it does with them. */
export async function gatherWithPayloadApis(gather: Gather, run: Run): Promise<Promise<Gathered>[]> {
  const first = await Promise.all(
    run.loaded.operators.map(async (operator) => {
      const gathering = gather(operator);
      return { operator, gathering, apis: await apisIn(gathering, run) };
    }),
  );
  const apisBut = (operator?: Operator): string[] =>
    unique(first.flatMap((it) => (it.operator === operator ? [] : it.apis))).toSorted();
  return first.map(async ({ operator, gathering, apis }) => {
    const mayBeChart = await gathering.then(({ input }) => input.format === 'helm').catch(() => true);
    if (!mayBeChart || operator.settings.capabilities !== 'exact' || apisBut().length === 0) return gathering;
    const second = gather(operator, apisBut());
    const kept = await apisIn(second, run);
    // Some charts ship a CRD only where the cluster lacks it, so they must not be told of their own.
    return apis.every((api) => kept.includes(api)) ? second : gather(operator, apisBut(operator));
  });
}
