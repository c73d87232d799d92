import type { PayloadIndex } from '../../core/generated/index.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';

export const KUSTOMIZATION_FILE = 'kustomization.yaml';
export const GENERATED_NOTICE = '# Written by "bindata generate". Change bindata.yaml, not this folder.';

export function kustomizationOf({ objects }: PayloadIndex): string {
  const resources = objects.map(({ file }) => file);
  const kustomization = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources };
  return `${GENERATED_NOTICE}\n${stringifyYaml(kustomization)}`;
}
