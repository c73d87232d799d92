import type { JsonObject } from '../json/json.ts';
import { ADMISSION_POLICY, ADMISSION_POLICY_BINDING } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { INSTALLATION_LABEL } from '../names.ts';

export type PolicySpec = JsonObject & {
  readonly matchConstraints: { readonly resourceRules: JsonObject[] };
  readonly validations: JsonObject[];
};

/** A ValidatingAdmissionPolicy, and the binding that has it deny. */
export function boundPolicy(name: string, installation: string, spec: PolicySpec): KubeObject[] {
  const metadata = { name, labels: { [INSTALLATION_LABEL]: installation } };
  return [
    { ...ADMISSION_POLICY, metadata, spec },
    { ...ADMISSION_POLICY_BINDING, metadata, spec: { policyName: name, validationActions: ['Deny'] } },
  ];
}
