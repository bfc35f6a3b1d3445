package dev.singleinstance;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.singleinstance.internal.Timekeeper;
import org.junit.jupiter.api.Test;

class LayeringTest {

    private static final JavaClasses CODE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.singleinstance");

    @Test
    void callsGoOneWay() {
        // Maven's modules keep the core below the stores, and both below Spring.
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("operations")
                .definedBy("..internal.observe", "..internal.history", "..internal.endpoint", "..internal.dashboard")
                .layer("steps")
                .definedBy("..internal.steps")
                .layer("handle")
                .definedBy("..internal.handle")
                .layer("startup")
                .definedBy("..internal.startup")
                .layer("calls")
                .definedBy("..internal.aspect", "..internal.transaction")
                .layer("declaration")
                .definedBy("..internal.declaration")
                .layer("scheduling")
                .definedBy("..internal.scheduling")
                .layer("run")
                .definedBy("..internal.job.run")
                .layer("rules")
                .definedBy("..internal.job.rules")
                .layer("record")
                .definedBy("..internal.job.record", "..internal.job.schedule")
                .layer("lease")
                .definedBy("..internal.lease")
                .whereLayer("operations")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("steps")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("handle")
                .mayOnlyBeAccessedByLayers("operations")
                .whereLayer("startup")
                .mayOnlyBeAccessedByLayers("handle")
                .whereLayer("declaration")
                .mayOnlyAccessLayers("scheduling", "run", "rules", "record")
                .whereLayer("scheduling")
                .mayOnlyAccessLayers("run", "rules", "record")
                .whereLayer("rules")
                .mayOnlyAccessLayers("record")
                .whereLayer("record")
                .mayNotAccessAnyLayer()
                .whereLayer("lease")
                .mayNotAccessAnyLayer()
                .check(CODE);
    }

    @Test
    void theRulesArePure() {
        noClasses()
                .that()
                .resideInAnyPackage("..internal.job.rules", "..internal.job.record")
                .should()
                .dependOnClassesThat(resideInAPackage("java.util.concurrent..").or(equivalentTo(Timekeeper.class)))
                .check(CODE);
    }

    @Test
    void theApiNeedsOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage("dev.singleinstance")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("dev.singleinstance", "java..", "org.jspecify..")
                .check(CODE);
    }

    @Test
    void onlyTheRedisStoreUsesSpringDataRedis() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.store.redis", "..autoconfigure")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.springframework.data.redis..")
                .check(CODE);
    }

    /** It is an optional dependency. */
    @Test
    void onlyStepsAndOneClassUseSpringJdbc() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.steps")
                .and()
                .doNotHaveSimpleName("JdbcJoiner")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework.jdbc..")
                .check(CODE);
    }

    /** They are optional too. */
    @Test
    void onlyOnePackageUsesJpaAndHibernate() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.jpa")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework.orm..", "jakarta.persistence..", "org.hibernate..")
                .check(CODE);
    }

    /** Spring Data Redis's connections count as a client library. */
    @Test
    void theRulesKnowNothingOfSpring() {
        noClasses()
                .that()
                .resideInAnyPackage("..internal.job..", "..internal.lease", "..internal.store..")
                .should()
                .dependOnClassesThat(resideInAPackage("org.springframework..")
                        .and(not(resideInAPackage("org.springframework.data.redis.connection.."))))
                .check(CODE);
    }
}
