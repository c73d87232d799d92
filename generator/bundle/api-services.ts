import { uniqueBy } from '../../core/lists.ts';
import { API_SERVICE } from '../../core/kube/kinds.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { requiredText, type Bundle } from './bundle.ts';
import { apiDefinitions, apiEndpoint, serviceReference } from './services.ts';

const OLM_PRIORITIES = { groupPriorityMinimum: 2000, versionPriority: 15 };

/** A bundle lists each kind, and the kinds of one group and version share an APIService. */
export function apiServices(bundle: Bundle): KubeObject[] {
  const all = apiDefinitions(bundle).map((definition): KubeObject => {
    const group = requiredText(bundle, definition, 'group', 'an APIService definition');
    const version = requiredText(bundle, definition, 'version', 'an APIService definition');
    const service = serviceReference(bundle, apiEndpoint(bundle, definition));
    const spec = { group, version, service, ...OLM_PRIORITIES };
    return { ...API_SERVICE, metadata: { name: `${version}.${group}` }, spec };
  });
  return uniqueBy(all, ({ metadata }) => metadata.name);
}
