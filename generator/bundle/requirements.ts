import type { OperatorConfig } from '../../core/generated/config.ts';
import type { Requirements } from '../../core/generated/index.ts';
import { releaseOf } from '../../core/kube/version.ts';
import type { CsvView } from './csv.ts';

/** What the operator needs of a cluster: what its settings say, or else its ClusterServiceVersion. */
export function requirementsOf(settings: OperatorConfig, csv: CsvView | undefined): Requirements | undefined {
  const minKubeVersion = releaseOf(settings.minKubeVersion ?? csv?.spec.minKubeVersion ?? '')?.join('.');
  const nativeAPIs = (settings.nativeAPIs ?? csv?.spec.nativeAPIs ?? []).flatMap(({ group, version, kind }) =>
    version && kind ? { apiVersion: group ? `${group}/${version}` : version, kind } : [],
  );
  if (nativeAPIs.length > 0) return { minKubeVersion, nativeAPIs };
  return minKubeVersion === undefined ? undefined : { minKubeVersion };
}
