import { identityOf } from '../../core/kube/object.ts';
import { groupBy } from '../../core/lists.ts';
import { isNeeded, isOnByDefault } from '../../core/payload/disabled.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { isForRollbackOnly } from './hooks.ts';

export const KUSTOMIZATION_FILE = 'kustomization.yaml';
export const GENERATED_NOTICE = '# Written by "bindata generate". Change bindata.yaml, not this folder.';

/** No Installation is there to turn on an operator that is off by default. */
export function kustomizationOf(payload: Payload): string {
  const isOn = (operator: string | undefined): boolean => isOnByDefault(payload.index, operator);
  // Nothing would make the values of a generated Secret, and a Pod must not start without them.
  const applied = payload.index.objects.filter(
    (it) => isNeeded(it, payload, isOn) && !it.generated && !isForRollbackOnly(it),
  );
  // Kustomize takes each name once. Of hooks that share one, that of the install is needed first.
  const resources = [...groupBy(applied, identityOf).values()].flatMap(
    (same) =>
      (same.find(({ hook }) => hook?.events.some((event) => event.endsWith('-install'))) ?? same[0])?.file ?? [],
  );
  const kustomization = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources };
  return `${GENERATED_NOTICE}\n${stringifyYaml(kustomization)}`;
}
