import { boundPolicy } from '../../../core/install/policy.ts';
import { stringifyJson } from '../../../core/json/json.ts';
import { controllerName, INSTALLATION_LABEL } from '../../../core/names.ts';
import type { KubeObject } from '../../../core/kube/object.ts';
import type { PayloadIndex } from '../../../core/generated/index.ts';

/** Narrows the permission to delete, which RBAC cannot limit by label, to the Installation's own and retired objects. */
export function prunePolicy({ name: installation, namespace, retire = [] }: PayloadIndex): KubeObject[] {
  const account = controllerName(installation);
  const isController = `request.userInfo.username == 'system:serviceaccount:${namespace}:${account}'`;
  const retired = retire.map((ref) => `${ref.kind}/${ref.namespace ?? ''}/${ref.name}`);
  const requested = `request.kind.kind + '/' + oldObject.metadata.?namespace.orValue('') + '/' + oldObject.metadata.name`;
  const orRetired = retired.length > 0 ? ` || ${requested} in ${stringifyJson(retired)}` : '';
  const spec = {
    matchConstraints: {
      resourceRules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['DELETE'], resources: ['*'] }],
    },
    matchConditions: [{ name: 'controller', expression: isController }],
    validations: [
      {
        expression: `oldObject.metadata.?labels[?'${INSTALLATION_LABEL}'].orValue('') == '${installation}'${orRetired}`,
        message: `the controller may delete only objects labelled ${INSTALLATION_LABEL}=${installation}`,
      },
    ],
  };
  return boundPolicy(`${account}-prune`, installation, spec);
}
