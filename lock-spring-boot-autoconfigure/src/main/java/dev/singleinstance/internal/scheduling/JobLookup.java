package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.job.run.Job;
import dev.singleinstance.internal.job.run.JobRegistry;
import java.lang.reflect.Method;

/** Finds the job of a bean's guarded method. */
public interface JobLookup {
    Job jobOf(Object bean, Method method);

    JobRegistry registry();
}
