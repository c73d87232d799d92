import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { InstallationStatus } from '../../core/generated/installation.ts';
import type { Validity } from '../compare/trust.ts';
import { endsChange, type Result } from '../model/step.ts';

export class Metrics {
  readonly registry = new Registry();
  readonly #in = { registers: [this.registry] };

  readonly leader = new Gauge({ ...this.#in, name: 'bindata_leader', help: '1 while this process holds the Lease.' });
  readonly passes = new Histogram({
    ...this.#in,
    name: 'bindata_pass_duration_seconds',
    help: 'Passes of the engine, by whether they ended in an error.',
    labelNames: ['result'],
    buckets: [0.01, 0.05, 0.25, 1, 5, 30],
  });
  readonly #steps = new Counter({
    ...this.#in,
    name: 'bindata_steps_total',
    help: 'Writes of payload objects.',
    labelNames: ['action', 'result'],
  });
  readonly #conditions = new Gauge({
    ...this.#in,
    name: 'bindata_condition',
    help: '1 for each condition of the Installation that is True, and 0 for the others.',
    labelNames: ['type'],
  });
  readonly #stall = new Gauge({
    ...this.#in,
    name: 'bindata_stalled',
    help: '1 for the reason for which the Installation is stalled.',
    labelNames: ['reason'],
  });
  readonly #operators = new Gauge({
    ...this.#in,
    name: 'bindata_operator_state',
    help: '1 for the state that each operator is in.',
    labelNames: ['operator', 'stage', 'state'],
  });
  readonly #versions = new Gauge({
    ...this.#in,
    name: 'bindata_version_info',
    help: 'The versions in the status.',
    labelNames: ['available', 'target', 'deployed'],
  });
  readonly #certificates = new Gauge({
    ...this.#in,
    name: 'bindata_certificate_expiration_timestamp_seconds',
    help: 'When the certificate in each Secret that is issued for the payload ends, in seconds since 1970.',
    labelNames: ['secret_namespace', 'secret'],
  });

  constructor(installation: string) {
    this.registry.setDefaultLabels({ installation });
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 1000 });
  }

  countStep(result: Result): void {
    if (!endsChange(result)) return;
    this.#steps.inc({ action: result.step.change.action, result: result.failure ? 'failure' : 'success' });
  }

  showCertificates(validities: readonly Validity[]): void {
    this.#certificates.reset();
    for (const { secret, end } of validities) {
      this.#certificates.set({ secret_namespace: secret.namespace, secret: secret.name }, end / 1000);
    }
  }

  #showConditions({ conditions = [] }: InstallationStatus): void {
    for (const { type, status, reason } of conditions) {
      this.#conditions.set({ type }, Number(status === 'True'));
      if (type === 'Stalled' && status === 'True') this.#stall.set({ reason }, 1);
    }
  }

  /** Without a status the series go, so that a process which no longer leads reports nothing stale. */
  show(status: InstallationStatus | undefined): void {
    for (const gauge of [this.#conditions, this.#stall, this.#operators, this.#versions]) gauge.reset();
    if (!status) return this.showCertificates([]);
    this.#showConditions(status);
    for (const { name, stage, state } of status.operators ?? [])
      this.#operators.set({ operator: name, stage, state }, 1);
    const { availableVersion: available = '', targetVersion: target = '', deployedVersion: deployed = '' } = status;
    this.#versions.set({ available, target, deployed }, 1);
  }
}
