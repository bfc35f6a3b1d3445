package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.dashboard.Dashboard;
import dev.singleinstance.internal.dashboard.MvcDashboardEndpoint;
import dev.singleinstance.internal.dashboard.WebFluxDashboardEndpoint;
import dev.singleinstance.internal.endpoint.JobsEndpoint;
import dev.singleinstance.internal.endpoint.LocksEndpoint;
import dev.singleinstance.internal.handle.ManualRuns;
import dev.singleinstance.internal.history.HistoryWriter;
import dev.singleinstance.internal.job.run.JobEngine;
import dev.singleinstance.internal.lease.LeaseManager;
import dev.singleinstance.internal.lease.StoreCalls;
import dev.singleinstance.internal.observe.JobMeters;
import dev.singleinstance.internal.observe.LockMeters;
import dev.singleinstance.internal.observe.RunTracing;
import dev.singleinstance.internal.observe.StoreHealth;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;

/** The history of jobs; and trace ids, meters, endpoints and health, each where its library is present. */
@AutoConfiguration(after = JobAutoConfiguration.class)
@ConditionalOnBean(JobEngine.class)
public final class ObserveAutoConfiguration {

    private static final String HEALTH_BEAN = "lockStoreHealthIndicator";

    @Bean
    @Lazy(false)
    HistoryWriter lockHistoryWriter(JobEngine jobs, StoreCalls calls, Timekeeper time, LockProperties properties) {
        HistoryWriter writer = new HistoryWriter(
                calls, time, properties.history().size(), properties.history().includeMessage());
        jobs.registry().addListener(writer);
        return writer;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.tracing.Tracer")
    static final class Tracing {

        /** Boot registers each such bean with its observation registry. */
        @Bean
        RunTracing lockRunTracing() {
            return new RunTracing();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static final class Meters {

        /** Looks the registry up late, which needs no order among auto-configurations that moved between Boot's lines. */
        @Bean
        @Lazy(false)
        SmartInitializingSingleton lockMeters(
                ObjectProvider<MeterRegistry> registries, JobEngine jobs, LeaseManager leases) {
            return () -> registries.ifUnique(registry -> {
                jobs.registry().addListener(new JobMeters(registry));
                leases.setListener(new LockMeters(registry, leases));
            });
        }

        /** A Pushgateway overwrites the tag {@code job}, and refuses a push in which two jobs' series then collide. */
        @Bean
        @ConditionalOnBooleanProperty("management.prometheus.metrics.export.pushgateway.enabled")
        MeterFilter lockJobTagForPushgateway() {
            return MeterFilter.renameTag("lock.job", "job", "exported_job");
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static final class Endpoints {

        @Bean
        @ConditionalOnAvailableEndpoint
        JobsEndpoint singleInstanceEndpoint(
                JobEngine jobs,
                ManualRuns runs,
                LeaseManager leases,
                StoreCalls calls,
                Timekeeper time,
                LockProperties properties) {
            return new JobsEndpoint(
                    jobs,
                    runs,
                    calls,
                    time,
                    leases.instance(),
                    properties.history().size());
        }

        @Bean
        @ConditionalOnAvailableEndpoint
        LocksEndpoint singleInstanceLocksEndpoint(JobEngine jobs, StoreCalls calls, Timekeeper time) {
            return new LocksEndpoint(jobs, calls, time);
        }

        static Dashboard dashboard(ApplicationContext context) {
            return new Dashboard(
                    () -> context.getBean(WebEndpointsSupplier.class),
                    Optional.ofNullable(context.getEnvironment().getProperty("spring.application.name")),
                    context.getBean(LeaseManager.class).instance());
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
        static final class OnMvc {
            @Bean
            @ConditionalOnAvailableEndpoint
            MvcDashboardEndpoint singleInstanceUiEndpoint(ApplicationContext context) {
                return new MvcDashboardEndpoint(dashboard(context));
            }
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
        static final class OnWebFlux {
            @Bean
            @ConditionalOnAvailableEndpoint
            WebFluxDashboardEndpoint singleInstanceUiEndpoint(ApplicationContext context) {
                return new WebFluxDashboardEndpoint(dashboard(context));
            }

            /** A server on a management port uses the application's filters too. */
            @Bean
            @ConditionalOnAvailableEndpoint(endpoint = WebFluxDashboardEndpoint.class)
            ServerWebExchangeContextFilter singleInstanceUiExchangeFilter() {
                return new ServerWebExchangeContextFilter();
            }
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnEnabledHealthIndicator.class)
    static final class Health {

        @Bean
        @ConditionalOnMissingBean(name = HEALTH_BEAN)
        @ConditionalOnEnabledHealthIndicator("lockstore")
        StoreHealth lockStoreHealthIndicator(JobEngine jobs) {
            return new StoreHealth(jobs);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = Boot3StoreHealth.INDICATOR)
    @ImportRuntimeHints(Boot3StoreHealth.Hints.class)
    static final class Boot3Health {

        /** The same conditions as on Boot 4. */
        @Bean
        static BeanFactoryPostProcessor lockStoreHealthRegistrar() {
            return beans -> {
                Environment environment =
                        beans.getBean(ConfigurableApplicationContext.ENVIRONMENT_BEAN_NAME, Environment.class);
                boolean enabled = environment.getProperty(
                        "management.health.lockstore.enabled",
                        Boolean.class,
                        environment.getProperty("management.health.defaults.enabled", Boolean.class, true));
                if (enabled && !beans.containsBean(HEALTH_BEAN)) {
                    Boot3StoreHealth.register(HEALTH_BEAN, beans);
                }
            };
        }
    }
}
