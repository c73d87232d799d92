import { isNeeded, isOnByDefault } from '../../core/payload/disabled.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';

export const KUSTOMIZATION_FILE = 'kustomization.yaml';
export const GENERATED_NOTICE = '# Written by "bindata generate". Change bindata.yaml, not this folder.';

/** No Installation is there to turn on an operator that is off by default. */
export function kustomizationOf(payload: Payload): string {
  const isOn = (operator: string | undefined): boolean => isOnByDefault(payload.index, operator);
  const resources = payload.index.objects.flatMap((entry) => (isNeeded(entry, payload, isOn) ? entry.file : []));
  const kustomization = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources };
  return `${GENERATED_NOTICE}\n${stringifyYaml(kustomization)}`;
}
