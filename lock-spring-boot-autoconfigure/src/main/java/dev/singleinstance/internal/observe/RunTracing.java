package dev.singleinstance.internal.observe;

import dev.singleinstance.internal.job.run.Run;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.handler.TracingObservationHandler.TracingContext;

/** Gives each run the id of its trace. It is loaded only where Micrometer Tracing is present. */
public final class RunTracing implements ObservationHandler<Observation.Context> {

    @Override
    public boolean supportsContext(Observation.Context context) {
        return context.containsKey(Run.class);
    }

    /** Not at the start, where the handler that makes the span may come after this one. */
    @Override
    public void onScopeOpened(Observation.Context context) {
        TracingContext tracing = context.get(TracingContext.class);
        Span span = tracing == null ? null : tracing.getSpan();
        if (span != null) {
            context.<Run>getRequired(Run.class).traced(span.context().traceId());
        }
    }
}
